apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
cgroupDriver: cgroupfs
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
authentication: {x509: {clientCAFile: client.crt}}
# An image that is removed could not be pulled again.
imageGCHighThresholdPercent: 100
localStorageCapacityIsolation: false
