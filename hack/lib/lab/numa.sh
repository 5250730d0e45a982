# shellcheck shell=bash disable=SC2154
# The node `numa`: an emulated machine with two sockets, systemd and cgroup v2. Its root is this
# machine's, read-only under a layer in memory, and its three disks outlive a reboot.

numa_disk_rate=20000000
# With fixed addresses the emulator can reuse its translations; the rest spares it needless work.
numa_kernel_options=(console=ttyS0 quiet panic=-1 norandmaps mitigations=off init_on_alloc=0
  nowatchdog audit=0 apparmor=0 psi=0 cgroup.memory=nokmem tsc=reliable)

numa_ssh() {
  inside ssh -F none -T -i "$lab/numa/login" -o IdentitiesOnly=yes -o IdentityAgent=none \
    -o BatchMode=yes -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null -o LogLevel=error \
    -o ControlPath=/run/lab/ssh -o ConnectTimeout=30 "root@${node_address[numa]}" "$@"
}

# One connection serves every command, since an emulated key exchange is slow.
on_numa() {
  numa_ssh -o ControlMaster=auto -o ControlPersist=yes -- \
    "BERTH_LAB_DIR=${lab@Q} PATH=$(printf %q "$containerd_root/usr/bin:$unpacked/usr/bin"):/usr/sbin:/usr/bin:/sbin:/bin exec ${*@Q}"
}

make_initramfs() {
  local root=$lab/numa/initramfs release=$1 module number=10
  mkdir -p "$root/modules"
  install -D "$unpacked/bin/busybox" "$root/bin/busybox"
  install "$repo/hack/lib/lab/numa-init" "$root/init"
  [[ -e $kernel_root/lib/modules/$release/modules.dep ]] || depmod --basedir "$kernel_root" "$release"
  # A kernel can have any of these built in, or do without it.
  for module in virtio_pci virtio_blk virtio_net 9pnet_virtio 9p overlay bridge veth crc32c_generic ext4 loop; do
    modprobe --dirname "$kernel_root" --set-version "$release" --config /dev/null --show-depends --quiet "$module" || true
  done | awk '$1 == "insmod" && !seen[$2]++ {print $2}' | while read -r module; do
    number=$((number + 1))
    xz --decompress --stdout --force "$module" >"$root/modules/$number.ko"
  done

  # Files that take the place of this machine's.
  mkdir -p "$root"/files/etc/{systemd/system,lab/.ssh}
  cp "$lab/numa/login.pub" "$root/files/etc/lab/.ssh/authorized_keys"
  ln -s "$kernel_root" "$root/files/etc/lab/kernel"
  echo root:x:0:0::/etc/lab:/bin/bash >"$root/files/etc/passwd"
  echo root:*:20000:::::: >"$root/files/etc/shadow"
  echo numa >"$root/files/etc/hostname"
  printf '127.0.0.1 localhost\n%s numa\n' "${node_address[numa]}" >"$root/files/etc/hosts"
  openssl rand -hex 16 >"$root/files/etc/machine-id"
  cat >"$root/files/etc/systemd/system/lab.service" <<END
[Unit]
DefaultDependencies=no
[Service]
Environment="BERTH_LAB_DIR=$lab" HOME=/etc/lab
ExecStart="$repo/hack/lib/lab/numa-boot"
StandardOutput=tty
TTYPath=/dev/console
# As a container runtime's own unit does. Kubelet 1.31 does not start without that controller.
Delegate=cpuset
TasksMax=infinity
OOMPolicy=continue
END
  (cd "$root" && find . | cpio --quiet --create --format newc) >"$lab/numa/initramfs.cpio"
}

# numa_node_arguments ID CPUS DISK: prints the emulator's arguments for one NUMA node, with the disk
# on its bus.
numa_node_arguments() {
  local id=$1 cpus=$2 disk=$3
  printf '%s\n' -object "memory-backend-ram,id=ram$id,size=2G" \
    -numa "node,nodeid=$id,cpus=$cpus,memdev=ram$id" \
    -device "pxb-pcie,id=bus$id,bus=pcie.0,bus_nr=$((64 * id + 64)),numa_node=$id" \
    -device "pcie-root-port,id=port$id,bus=bus$id,chassis=$((id + 1))" \
    -drive "if=none,id=$disk,format=raw,cache=unsafe,file=$lab/numa-$disk.img,throttling.bps-total=$numa_disk_rate" \
    -device "virtio-blk-pci,drive=$disk,serial=lab-$disk,bus=port$id"
}

numa_has_settled() { ! inside pgrep --pidfile /run/lab/qemu.pid || on_numa true; }

start_emulator() {
  local numa_nodes cpus=(0-1 2-3) smp=4,sockets=2,cores=2
  # Each socket has a last-level cache of its own, so NUMA node 0 then has two.
  ! $smt || cpus=(0-7 8-11) smp=12,sockets=3,cores=2,threads=2
  mapfile -t numa_nodes < <(numa_node_arguments 0 "${cpus[0]}" a && numa_node_arguments 1 "${cpus[1]}" b)
  # An old processor, because newer ones make programs choose copy routines that emulate slowly.
  # One thread for all CPUs: with one each, QEMU 7.2 can freeze the machine when its kernel patches
  # its own code, as it does whenever the first CPU limit is set or the last is lifted.
  inside qemu-system-x86_64 -daemonize -pidfile /run/lab/qemu.pid -nodefaults -no-user-config \
    -display none -no-reboot -accel tcg,thread=single -machine q35 -cpu Nehalem \
    -smp "$smp" -m 4G -serial "file:$lab/numa/console.log" \
    -kernel "$lab/numa/kernel" -initrd "$lab/numa/initramfs.cpio" \
    -append "${numa_kernel_options[*]} ipv6.disable=$((ip_version == 4))" \
    -fsdev local,id=root,path=/,security_model=none,readonly=on,multidevs=remap \
    -device virtio-9p-pci,fsdev=root,mount_tag=root \
    -netdev tap,id=net,ifname=tap0,script=no,downscript=no \
    -device virtio-net-pci,netdev=net,romfile= \
    -drive "if=none,id=system,format=raw,cache=unsafe,file=$lab/numa-system.img" \
    -device virtio-blk-pci,drive=system,serial=lab-system "${numa_nodes[@]}"
}

stop_emulator() {
  # shellcheck disable=SC2016
  inside sh -c 'read -r qemu </run/lab/qemu.pid && kill -KILL "$qemu" &&
    while [ -e "/proc/$qemu" ]; do sleep 0.1; done'
}

# A boot takes under a minute. Now and then one hangs with nothing on the console.
boot_numa_node() {
  # shellcheck disable=SC2034
  local try status
  for try in 1 2 3; do
    start_emulator
    attempt wait_until 150 numa_has_settled </dev/null
    if on_numa true </dev/null; then break; fi
    ((try < 3)) || die "the emulated node did not boot:"$'\n'"$(sed '/Kernel panic/q' "$lab/numa/console.log" | tail -n 20)"
    say "The emulated node did not answer; booting it again"
    stop_emulator || true
  done
  component start containerd numa </dev/null
}

create_numa_node() {
  local releases=("$kernel_root"/lib/modules/*) kernel
  # Newer packages keep the kernel beside its modules.
  kernel=${releases[-1]}/vmlinuz
  [[ -e $kernel ]] || kernel=$kernel_root/boot/vmlinuz-${releases[-1]##*/}
  write_node_config numa systemd
  ln -s "$kernel" "$lab/numa/kernel"
  ssh-keygen -q -t ed25519 -N '' -f "$lab/numa/login"
  make_initramfs "${releases[-1]##*/}"

  # A copy of the local node's image store is far quicker than unpacking under emulation.
  component kill containerd
  make_disk numa-system 16G -d /run/lab/system
  component start containerd
  make_disk numa-a 2G
  make_disk numa-b 2G

  inside sh -c 'ip tuntap add tap0 mode tap && ip link set tap0 master lab0 up'
  boot_numa_node
}

# The disks are flushed, but no pod is warned.
reboot_node() {
  [[ $1 == numa ]] || die "only the emulated node, numa, can be rebooted"
  has_node numa || die "this lab has no node 'numa'"
  on_numa sync </dev/null
  quietly numa_ssh -O exit
  stop_emulator
  boot_numa_node
  component start kubelet numa </dev/null
  wait_for_node numa
}
