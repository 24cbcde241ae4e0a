# RBAC cannot limit writes to a name prefix, so this keeps the operator from overwriting anyone else's Secret.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: weir-secret-guard
spec:
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [CREATE, UPDATE]
        resources: [secrets]
  matchConditions:
    - name: operator
      expression: request.userInfo.username == 'system:serviceaccount:weir-system:weir-operator'
  validations:
    - expression: >-
        object.type == 'kubernetes.io/tls' && (object.metadata.name.startsWith('weir-tls-') ||
        object.metadata.name == 'weir-ca' && request.namespace == 'weir-system')
      message: the Weir operator may write only its own certificates
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: weir-secret-guard
spec:
  policyName: weir-secret-guard
  validationActions: [Deny]
