# Refuses a StreamJob with a mistake when it is applied. The operator fills in caBundle.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: weir
  labels:
    app.kubernetes.io/name: weir
webhooks:
  - name: streamjobs.weirstream.io
    clientConfig:
      service: {namespace: weir-system, name: weir-operator, path: /validate-streamjob}
    rules:
      - apiGroups: [weirstream.io]
        apiVersions: [v1alpha1]
        operations: [CREATE, UPDATE]
        resources: [streamjobs]
    matchConditions:
      - name: spec-is-new
        expression: oldObject == null || object.spec != oldObject.spec
    # While no operator answers, every job is admitted. Its status then tells of a mistake.
    failurePolicy: Ignore
    timeoutSeconds: 3
    sideEffects: None
    admissionReviewVersions: [v1]
