---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: savepoints.weirstream.io
spec:
  group: weirstream.io
  names:
    categories:
    - weir
    kind: Savepoint
    listKind: SavepointList
    plural: savepoints
    shortNames:
    - sp
    singular: savepoint
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.jobRef.name
      name: Job
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.sizeBytes
      name: Bytes
      type: integer
    - jsonPath: .status.location
      name: Location
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Savepoint is a self-contained copy of a job's state, taken once.
          The job may be running, suspended or finished.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: Spec says which job to save, and where.
            properties:
              deletionPolicy:
                default: Retain
                description: |-
                  DeletionPolicy is Retain, which leaves the files when this object is deleted, or Delete,
                  which removes them once no job is still restoring from them.
                enum:
                - Retain
                - Delete
                type: string
              jobRef:
                description: JobRef names the StreamJob.
                properties:
                  name:
                    description: Name is the object's name.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                    type: string
                required:
                - name
                type: object
                x-kubernetes-validations:
                - message: jobRef cannot change; create another Savepoint
                  rule: self == oldSelf
              url:
                description: |-
                  URL is the savepoint's folder, reached with the job's endpoint and credentials.
                  By default it is a new one beside the job's checkpoints.
                maxLength: 1024
                type: string
                x-kubernetes-validations:
                - message: must be s3://bucket/folder, az://container/folder, gs://bucket/folder,
                    hdfs://host:port/folder, file:///folder or memory://, with no
                    credentials in it
                  rule: self.matches('^(s3://[^/@]+(/.*)?|file:///.+|memory://.*)$')
                    || self.matches('^(az|gs|hdfs)://[^/@?]+(/.*)?$')
            required:
            - jobRef
            type: object
            x-kubernetes-validations:
            - message: url cannot change; create another Savepoint
              rule: has(self.url) == has(oldSelf.url) && (!has(self.url) || self.url
                == oldSelf.url)
          status:
            default:
              observedGeneration: -1
            description: Status says how far the savepoint is.
            properties:
              checkpointID:
                description: CheckpointID is the checkpoint that it is a copy of.
                format: int64
                type: integer
              completionTime:
                description: CompletionTime is when it completed or failed.
                format: date-time
                type: string
              conditions:
                description: Conditions hold the details, Ready first of all.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              copyJob:
                description: CopyJob names the Kubernetes Job that takes the savepoint,
                  if the StreamJob was not running.
                type: string
              location:
                description: Location is the savepoint's folder, fit for spec.restore.url.
                type: string
              observedGeneration:
                description: ObservedGeneration is the generation of the spec that
                  this status describes.
                format: int64
                type: integer
              phase:
                description: Phase is Pending, InProgress, Completed or Failed.
                type: string
              sizeBytes:
                description: SizeBytes is the size of its files.
                format: int64
                type: integer
            type: object
        required:
        - spec
        type: object
    selectableFields:
    - jsonPath: .spec.jobRef.name
    served: true
    storage: true
    subresources:
      status: {}
