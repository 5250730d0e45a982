# For the cluster's own kube-scheduler: give it this file as --config. With kubeadm, that is in
# /etc/kubernetes/manifests/kube-scheduler.yaml on each control-plane node, with a hostPath mount.
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
clientConnection:
  kubeconfig: /etc/kubernetes/scheduler.conf
extenders:
  - urlPrefix: http://127.0.0.1:8888
    # With extender.standalone.tlsSecret, use https:// above, and:
    # enableHTTPS: true
    # tlsConfig: {caFile: ca.crt, certFile: client.crt, keyFile: client.key}
    filterVerb: filter
    prioritizeVerb: prioritize
    preemptVerb: preempt
    bindVerb: bind
    weight: 2
    nodeCacheCapable: true
    ignorable: false
    httpTimeout: 30s
    # Only pods that name one of these go through Berth. Add your own resource types. Without the
    # list, no pod could be scheduled while the extender is down, not even the extender's own.
    # A pod with the annotation berth.dev/numa-count must name one of these too.
    managedResources:
      - name: berth.dev/numa
      - name: berth.dev/disk
      - name: berth.dev/disk-bandwidth
      - name: berth.dev/disk-iops
      - name: berth.dev/disk-space
      - name: berth.dev/spare-cpu
      - name: berth.dev/spare-memory
