# The operator patches StreamJobs and Savepoints for their finalizers, and RBAC cannot limit a patch to those.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: weir-spec-guard
spec:
  matchConstraints:
    resourceRules:
      - apiGroups: [weirstream.io]
        apiVersions: [v1alpha1]
        operations: [UPDATE]
        resources: [streamjobs, savepoints]
  matchConditions:
    - name: operator
      expression: request.userInfo.username == 'system:serviceaccount:weir-system:weir-operator'
  validations:
    - expression: object.spec == oldObject.spec
      message: the Weir operator may not change a spec
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: weir-spec-guard
spec:
  policyName: weir-spec-guard
  validationActions: [Deny]
