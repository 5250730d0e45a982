# Each target installs what it lacks. The work is in CMake and in the scripts under hack/ and tests/.
.PHONY: build demo test unit-test slow-test lint asan tsan fuzz workloads faults-long upgrade-test matrix debian-13 \
  dockerfile-test bench package clean

# Each step of a build is shown with the steps done, the total and the seconds so far.
export NINJA_STATUS ?= [%f/%t, %e s] $()

build:
	@hack/setup build
	@echo "Building Berth. The first build takes a few minutes."
	@cmake -S . -B build -G Ninja --log-level=WARNING >/dev/null
	@cmake --build build --parallel $$(nproc)

demo:
	@hack/demo

test: unit-test
	tests/hack/run
	tests/chart/run
	tests/e2e/run

unit-test: build
	cmake --build build --parallel $$(nproc) --target unit_tests
	ctest --test-dir build --parallel $$(nproc) --output-on-failure

slow-test: build
	tests/e2e/run load local-long numa-long topology-manager cores spare-long

lint:
	hack/lint

asan: SANITIZE = address,undefined
tsan: SANITIZE = thread
asan tsan:
	@hack/setup build
	cmake -S . -B build/$@ -G Ninja -DCMAKE_BUILD_TYPE=Debug -DBERTH_SANITIZE=$(SANITIZE) >/dev/null
	cmake --build build/$@ --parallel $$(nproc) --target unit_tests
	ctest --test-dir build/$@ --parallel $$(nproc) --output-on-failure

fuzz:
	tests/fuzz/run

workloads: build
	tests/e2e/run workloads devices

faults-long: build
	tests/e2e/run faults-long reboot

upgrade-test: build
	xargs -n 1 hack/release <tests/formats/releases.txt
	tests/e2e/run upgrade

matrix: build
	tests/platforms/matrix

debian-13:
	tests/platforms/debian-13

dockerfile-test: build
	tests/e2e/run dockerfile

bench: build
	hack/bench

package: build
	hack/package

clean:
	rm -rf build
