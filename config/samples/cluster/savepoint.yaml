apiVersion: weirstream.io/v1alpha1
kind: Savepoint
metadata:
  name: before-upgrade
spec:
  jobRef: {name: visits}
  deletionPolicy: Retain
