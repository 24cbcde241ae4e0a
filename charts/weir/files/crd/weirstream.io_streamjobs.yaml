---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: streamjobs.weirstream.io
spec:
  group: weirstream.io
  names:
    categories:
    - weir
    kind: StreamJob
    listKind: StreamJobList
    plural: streamjobs
    shortNames:
    - sj
    singular: streamjob
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.parallelism
      name: Pods
      type: integer
    - jsonPath: .status.restarts
      name: Restarts
      type: integer
    - jsonPath: .status.lastCheckpoint.time
      name: Checkpoint
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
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
        description: StreamJob is a stateful stream job that runs in a few worker
          pods and checkpoints to object storage.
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
            description: Spec is what the job should do.
            properties:
              args:
                description: Args are the arguments of the image's entrypoint.
                items:
                  type: string
                maxItems: 256
                type: array
                x-kubernetes-list-type: atomic
              autoscale:
                description: Autoscale sizes the job to its load. It writes status.desiredParallelism,
                  never the spec.
                properties:
                  adviceOnly:
                    description: AdviceOnly writes status.desiredParallelism and Events,
                      but never rescales.
                    type: boolean
                  catchUp:
                    description: CatchUp is the time in which a backlog should drain.
                      The default is 5m.
                    maxLength: 96
                    pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h|d))+)$|\$\{[A-Za-z_][A-Za-z0-9_-]*\}
                    type: string
                  max:
                    description: Max is the most pods.
                    format: int32
                    maximum: 1024
                    minimum: 1
                    type: integer
                  min:
                    description: Min is the fewest pods. The default is 1.
                    format: int32
                    maximum: 1024
                    minimum: 1
                    type: integer
                  scaleDownDelay:
                    description: ScaleDownDelay is how long load must stay low before
                      the job shrinks. The default is 10m.
                    maxLength: 96
                    pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h|d))+)$|\$\{[A-Za-z_][A-Za-z0-9_-]*\}
                    type: string
                  targetUtilization:
                    anyOf:
                    - type: integer
                    - type: string
                    description: TargetUtilization is how busy the busiest step should
                      be, as a share ("0.7", the default) or in percent (70).
                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE][-+]?[0-9]{1,2}))?$
                    x-kubernetes-int-or-string: true
                  window:
                    description: Window is how long load is measured before a decision.
                      The default is 30s.
                    maxLength: 96
                    pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h|d))+)$|\$\{[A-Za-z_][A-Za-z0-9_-]*\}
                    type: string
                required:
                - max
                type: object
                x-kubernetes-validations:
                - message: min may not exceed max
                  rule: '!has(self.min) || self.min <= self.max'
              checkpoint:
                description: Checkpoint says when checkpoints are taken and where
                  they go.
                properties:
                  deletionPolicy:
                    description: |-
                      DeletionPolicy is Retain (the default), which leaves the job's checkpoints when the StreamJob is deleted,
                      or Delete, which removes them. Savepoints and output stay either way. Changing it restarts nothing.
                    enum:
                    - Retain
                    - Delete
                    type: string
                  interval:
                    description: Interval is the time between checkpoints, and so
                      how long exactly-once output waits. The default is 10s.
                    maxLength: 96
                    pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h|d))+)$|\$\{[A-Za-z_][A-Za-z0-9_-]*\}
                    type: string
                  progressDeadline:
                    description: |-
                      ProgressDeadline restarts a job that has completed no checkpoint for so long. Checkpoints start at least twice
                      as often, whatever the interval. The default is 30m, or twice the sum of interval and timeout if that is more.
                    maxLength: 96
                    pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h|d))+)$|\$\{[A-Za-z_][A-Za-z0-9_-]*\}
                    type: string
                  retain:
                    description: Retain is how many checkpoints are kept. The default
                      is 3.
                    format: int32
                    maximum: 1000
                    minimum: 1
                    type: integer
                  storage:
                    description: |-
                      Storage is where checkpoints go. Without a url, here or in the operator's defaults,
                      nothing is kept and every restart begins empty.
                    properties:
                      caConfigMapRef:
                        description: CAConfigMapRef names a ConfigMap with the certificates
                          of the endpoint's private CA.
                        properties:
                          key:
                            description: Key holds the certificates. The default is
                              ca.crt.
                            maxLength: 253
                            pattern: ^[-._a-zA-Z0-9]+$
                            type: string
                          name:
                            description: Name is the object's name.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                            type: string
                        required:
                        - name
                        type: object
                      caSecretRef:
                        description: CASecretRef names a Secret with the certificates
                          of the endpoint's private CA.
                        properties:
                          key:
                            description: Key holds the certificates. The default is
                              ca.crt.
                            maxLength: 253
                            pattern: ^[-._a-zA-Z0-9]+$
                            type: string
                          name:
                            description: Name is the object's name.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                            type: string
                        required:
                        - name
                        type: object
                      credentialsSecretRef:
                        description: |-
                          CredentialsSecretRef names a Secret with AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and, optionally,
                          AWS_SESSION_TOKEN. For az:// it has AZURE_STORAGE_ACCOUNT and AZURE_STORAGE_KEY, for gs:// GOOGLE_CREDENTIALS,
                          and for hdfs:// HADOOP_USER_NAME. Leave it out to use the identity of worker.serviceAccountName.
                        properties:
                          name:
                            description: Name is the object's name.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                            type: string
                        required:
                        - name
                        type: object
                      endpoint:
                        description: Endpoint is the URL of the service, or for az://
                          that of the storage account. The default is the cloud's
                          own.
                        maxLength: 1024
                        type: string
                        x-kubernetes-validations:
                        - message: must be http://host[:port] or https://host[:port],
                            for az:// perhaps with /account, and with no credentials
                            in it
                          rule: self.matches('^https?://[^/@ ]+/?$') || self.matches('^https?://[^/@
                            ]+/[a-z0-9]+/?$')
                      region:
                        description: Region is an S3 bucket's region.
                        maxLength: 64
                        type: string
                      url:
                        description: URL is the root under which the job has the folder
                          <namespace>/<name>.
                        maxLength: 1024
                        type: string
                        x-kubernetes-validations:
                        - message: must be s3://bucket/folder, az://container/folder,
                            gs://bucket/folder, hdfs://host:port/folder, file:///folder
                            or memory://, with no credentials in it
                          rule: self.matches('^(s3://[^/@]+(/.*)?|file:///.+|memory://.*)$')
                            || self.matches('^(az|gs|hdfs)://[^/@?]+(/.*)?$')
                    type: object
                    x-kubernetes-validations:
                    - message: set caSecretRef or caConfigMapRef, not both
                      rule: '!(has(self.caSecretRef) && has(self.caConfigMapRef))'
                  timeout:
                    description: Timeout fails a checkpoint that takes longer, and
                      restarts the job if a step or sink holds it up. The default
                      is 10m.
                    maxLength: 96
                    pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h|d))+)$|\$\{[A-Za-z_][A-Za-z0-9_-]*\}
                    type: string
                type: object
              image:
                description: 'Image is a job written in Go: an image whose entrypoint
                  calls stream.Main.'
                maxLength: 1024
                pattern: ^\S+$
                type: string
              maxParallelism:
                default: 720
                description: MaxParallelism is the number of key groups, and so the
                  most tasks that the job can ever have.
                format: int32
                maximum: 32768
                minimum: 1
                type: integer
                x-kubernetes-validations:
                - message: maxParallelism cannot change, because stored state is divided
                    by it
                  rule: self == oldSelf
              parallelism:
                default: 1
                description: |-
                  Parallelism is the number of worker pods. Changing it rescales the job and keeps its state.
                  With autoscale it is the size to start from.
                format: int32
                maximum: 1024
                minimum: 1
                type: integer
              pipeline:
                description: Pipeline is a job written in YAML, which the operator's
                  own worker image runs.
                properties:
                  sinks:
                    description: Sinks write records. Each reads the last step, unless
                      it has `from`.
                    items:
                      description: PipelineSink writes records to files, to Kafka,
                        to a database, to a lake or to standard output.
                      properties:
                        file:
                          description: File writes files, exactly once.
                          properties:
                            allowFormulas:
                              description: |-
                                AllowFormulas writes CSV text that starts with =, +, - or @ as it is. By default it gets an apostrophe in front,
                                so that a spreadsheet does not run it.
                              type: boolean
                            compression:
                              description: Compression is None (the default), Gzip
                                or Zstd for text. Parquet also takes Snappy (its default),
                                LZ4 and Brotli.
                              enum:
                              - None
                              - Gzip
                              - Zstd
                              - Snappy
                              - LZ4
                              - Brotli
                              - none
                              - gzip
                              - zstd
                              - snappy
                              - lz4
                              - brotli
                              type: string
                            credentialsSecretRef:
                              description: |-
                                CredentialsSecretRef names a Secret with AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or
                                with the keys that checkpoint.storage takes for that kind of path.
                              properties:
                                name:
                                  description: Name is the Secret's name.
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$|\$\{[A-Za-z_][A-Za-z0-9_-]*\}
                                  type: string
                              required:
                              - name
                              type: object
                            endpoint:
                              description: Endpoint is the URL of the service, or
                                for az:// that of the storage account.
                              maxLength: 2048
                              type: string
                            format:
                              description: Format is JSONLines (the default), CSV,
                                Parquet or Avro.
                              enum:
                              - JSONLines
                              - CSV
                              - Parquet
                              - Avro
                              - jsonl
                              - json
                              - csv
                              - parquet
                              - avro
                              type: string
                            partitionBy:
                              description: PartitionBy sorts records into nested folders
                                named name=value.
                              items:
                                description: FilePartition is one level of folders.
                                properties:
                                  name:
                                    description: Name stands before the = in the folder's
                                      name.
                                    maxLength: 63
                                    pattern: ^[A-Za-z][A-Za-z0-9_-]*$
                                    type: string
                                  value:
                                    description: Value gives what stands after it.
                                    maxLength: 8192
                                    minLength: 1
                                    type: string
                                required:
                                - name
                                - value
                                type: object
                              maxItems: 8
                              type: array
                              x-kubernetes-list-type: atomic
                            path:
                              description: |-
                                Path is local or starts with s3://, az://, gs:// or hdfs://. A source takes a file, a folder or a glob,
                                and a sink a folder.
                              maxLength: 2048
                              minLength: 1
                              type: string
                            region:
                              description: Region is an S3 bucket's region.
                              maxLength: 64
                              type: string
                            roll:
                              description: |-
                                Roll lets a file grow across checkpoints. By default each checkpoint commits the text that was written,
                                and Parquet and Avro files grow to 128Mi or for 15m.
                              properties:
                                interval:
                                  description: Interval completes a file that has
                                    been open this long.
                                  maxLength: 96
                                  pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h|d))+)$|\$\{[A-Za-z_][A-Za-z0-9_-]*\}
                                  type: string
                                size:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  description: Size completes a file that has grown
                                    this large, such as 128Mi.
                                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE][-+]?[0-9]{1,2}))?$
                                  x-kubernetes-int-or-string: true
                              type: object
                            schema:
                              description: |-
                                Schema chooses the columns of any format but JSONLines, and gives them SQL's types, as in
                                "id BIGINT, total DECIMAL(10, 2)". By default a file has all fields of its records, typed by their values.
                              maxLength: 16384
                              type: string
                            separator:
                              description: Separator is the character between CSV
                                cells. The default is a comma.
                              maxLength: 1
                              type: string
                            successMarker:
                              description: SuccessMarker puts an empty file named
                                _SUCCESS in each partition that is complete.
                              properties:
                                delay:
                                  description: Delay is how far the watermark must
                                    be past a partition's end.
                                  maxLength: 96
                                  pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h|d))+)$|\$\{[A-Za-z_][A-Za-z0-9_-]*\}
                                  type: string
                                period:
                                  description: |-
                                    Period is the span of event time that one partition holds, such as 1h or 1d. It must divide a day.
                                    Without it, markers are written at the end of input.
                                  maxLength: 96
                                  pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h|d))+)$|\$\{[A-Za-z_][A-Za-z0-9_-]*\}
                                  type: string
                                timeZone:
                                  description: TimeZone is the zone whose clock the
                                    periods follow, such as Europe/Berlin. The default
                                    is UTC.
                                  maxLength: 64
                                  type: string
                              type: object
                          required:
                          - path
                          type: object
                        from:
                          description: From names the sources and steps to read, which
                            are merged. The default is the last step.
                          items:
                            description: |-
                              StreamName is the name of a source or step. With .late or .errors after it, it stands for
                              that one's late or bad records.
                            maxLength: 70
                            minLength: 1
                            type: string
                          maxItems: 32
                          type: array
                          x-kubernetes-list-type: atomic
                        iceberg:
                          description: Iceberg appends to an Apache Iceberg table
                            or upserts into it, exactly once.
                          properties:
                            catalog:
                              description: Catalog is the REST catalog that has the
                                table.
                              properties:
                                headers:
                                  additionalProperties:
                                    type: string
                                  description: Headers go with each request to the
                                    catalog.
                                  maxProperties: 32
                                  type: object
                                scope:
                                  description: Scope is what tokens are asked for.
                                    The default is catalog.
                                  maxLength: 1024
                                  type: string
                                secretRef:
                                  description: SecretRef names a Secret with a token,
                                    or with clientID and clientSecret. Its ca.crt,
                                    if it has one, is trusted.
                                  properties:
                                    name:
                                      description: Name is the Secret's name.
                                      maxLength: 253
                                      pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$|\$\{[A-Za-z_][A-Za-z0-9_-]*\}
                                      type: string
                                  required:
                                  - name
                                  type: object
                                tokenURL:
                                  description: TokenURL gives tokens for clientID
                                    and clientSecret. The default is the catalog's
                                    /v1/oauth/tokens.
                                  maxLength: 2048
                                  type: string
                                url:
                                  description: URL is the catalog's, without /v1,
                                    such as http://catalog:8181.
                                  maxLength: 2048
                                  minLength: 1
                                  type: string
                                warehouse:
                                  description: Warehouse names one of the catalog's
                                    warehouses.
                                  maxLength: 2048
                                  type: string
                              required:
                              - url
                              type: object
                            commitInterval:
                              description: |-
                                CommitInterval is rounded to a number of checkpoints, which then share a snapshot and its files.
                                By default each checkpoint with rows makes a snapshot.
                              maxLength: 96
                              pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h|d))+)$|\$\{[A-Za-z_][A-Za-z0-9_-]*\}
                              type: string
                            create:
                              description: Create makes the table, and its namespace,
                                if there is none. It needs a schema unless all fields'
                                types are known.
                              type: boolean
                            partitionBy:
                              description: |-
                                PartitionBy partitions a table that the sink creates. Each is a column, year(ts), month(ts), day(ts), hour(ts),
                                bucket(16, id) or truncate(4, name).
                              items:
                                maxLength: 256
                                type: string
                              maxItems: 32
                              type: array
                              x-kubernetes-list-type: atomic
                            properties:
                              additionalProperties:
                                type: string
                              description: Properties are those of a table that the
                                sink creates.
                              maxProperties: 64
                              type: object
                            s3:
                              description: S3 says how to reach the table's files.
                                What it leaves out comes from the catalog, or else
                                from the environment.
                              properties:
                                credentialsSecretRef:
                                  description: CredentialsSecretRef names a Secret
                                    with AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.
                                  properties:
                                    name:
                                      description: Name is the Secret's name.
                                      maxLength: 253
                                      pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$|\$\{[A-Za-z_][A-Za-z0-9_-]*\}
                                      type: string
                                  required:
                                  - name
                                  type: object
                                endpoint:
                                  description: Endpoint is the URL of the S3 service.
                                  maxLength: 2048
                                  type: string
                                region:
                                  description: Region is the bucket's region.
                                  maxLength: 64
                                  type: string
                              type: object
                            schema:
                              description: Schema lists the fields to write, in SQL's
                                types, as in "id BIGINT, total DECIMAL(10, 2)". By
                                default all are written.
                              maxLength: 16384
                              type: string
                            table:
                              description: Table is a name with its namespace, such
                                as shop.orders.
                              maxLength: 1024
                              minLength: 1
                              type: string
                          required:
                          - catalog
                          - table
                          type: object
                        kafka:
                          description: Kafka writes messages in JSON, Avro or Protobuf.
                          properties:
                            acceptLostTransactions:
                              description: |-
                                AcceptLostTransactions lets the job go on without the messages of transactions that can no
                                longer be committed. The error that reports them gives the value to put here.
                              items:
                                type: string
                              maxItems: 1024
                              type: array
                              x-kubernetes-list-type: atomic
                            brokers:
                              description: Brokers lists host:port addresses to start
                                from.
                              items:
                                type: string
                              maxItems: 32
                              minItems: 1
                              type: array
                              x-kubernetes-list-type: atomic
                            delivery:
                              description: |-
                                Delivery is ExactlyOnce (the default), which shows messages at each checkpoint, or
                                AtLeastOnce, which shows them at once and may repeat some after a failure.
                              enum:
                              - ExactlyOnce
                              - AtLeastOnce
                              type: string
                            format:
                              description: 'Format is that of the values: JSON (the
                                default), Avro, Protobuf, or Raw, which is the one
                                field `value`.'
                              enum:
                              - JSON
                              - Avro
                              - Protobuf
                              - Raw
                              type: string
                            headerList:
                              description: HeaderList gives headers as an array of
                                {key, value}, as a source's headerList has them. They
                                precede those of headers.
                              maxLength: 8192
                              minLength: 1
                              type: string
                            headers:
                              additionalProperties:
                                description: |-
                                  Expression is written in the expr language (https://expr-lang.org). A bare name is a field
                                  of the record, and nulls behave as in SQL.
                                maxLength: 8192
                                minLength: 1
                                type: string
                              description: 'Headers gives each header''s value, in
                                the forms of key. Null leaves a header out, and {"$repeated":
                                values} repeats it.'
                              maxProperties: 64
                              type: object
                            key:
                              description: 'Key gives the message''s key: text as
                                it is, {"$base64": text} as bytes, anything else as
                                JSON, and none for null.'
                              maxLength: 8192
                              minLength: 1
                              type: string
                            keyFormat:
                              description: |-
                                KeyFormat is that of the keys. By default they are text or JSON, but they have the format of the values if
                                keySchema is set, and in a sink that makes them from its primaryKey and writes Avro with a registry.
                              enum:
                              - JSON
                              - Avro
                              - Protobuf
                              - Raw
                              type: string
                            keyMessage:
                              description: KeyMessage is like message, for the keys.
                              maxLength: 1024
                              type: string
                            keySchema:
                              description: KeySchema is like schema, for the keys.
                              maxLength: 262144
                              type: string
                            message:
                              description: Message names the Protobuf message of the
                                values. The default is the first in the schema.
                              maxLength: 1024
                              type: string
                            registry:
                              description: Registry holds the schemas. With it, Avro
                                and Protobuf start with their schema's id, as Confluent
                                frames them.
                              properties:
                                keySubject:
                                  description: KeySubject is the subject of a sink's
                                    keys, whatever subjectNaming says.
                                  maxLength: 1024
                                  type: string
                                readOnly:
                                  description: ReadOnly keeps a sink from registering
                                    schemas, so its own must be there already.
                                  type: boolean
                                secretRef:
                                  description: SecretRef names a Secret with username
                                    and password, or with a bearer token under the
                                    key token.
                                  properties:
                                    name:
                                      description: Name is the Secret's name.
                                      maxLength: 253
                                      pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$|\$\{[A-Za-z_][A-Za-z0-9_-]*\}
                                      type: string
                                  required:
                                  - name
                                  type: object
                                subject:
                                  description: Subject is the subject of a sink's
                                    values, whatever subjectNaming says.
                                  maxLength: 1024
                                  type: string
                                subjectNaming:
                                  description: |-
                                    SubjectNaming names a sink's subjects: Topic (the default) gives orders-value and orders-key,
                                    Record gives shop.Order, and TopicAndRecord gives orders-shop.Order.
                                  enum:
                                  - Topic
                                  - Record
                                  - TopicAndRecord
                                  type: string
                                tls:
                                  description: TLS configures https. By default it
                                    trusts the system's authorities.
                                  properties:
                                    secretRef:
                                      description: SecretRef names a Secret with ca.crt,
                                        or with tls.crt and tls.key for a client certificate,
                                        or with all three.
                                      properties:
                                        name:
                                          description: Name is the Secret's name.
                                          maxLength: 253
                                          pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$|\$\{[A-Za-z_][A-Za-z0-9_-]*\}
                                          type: string
                                      required:
                                      - name
                                      type: object
                                    serverName:
                                      description: ServerName is the name in the brokers'
                                        certificates, where it differs from their
                                        address.
                                      maxLength: 253
                                      type: string
                                  type: object
                                url:
                                  description: URL starts with http:// or https://.
                                    Several, with commas between them, are tried in
                                    turn.
                                  maxLength: 2048
                                  minLength: 1
                                  type: string
                              required:
                              - url
                              type: object
                            sasl:
                              description: SASL logs in with a password, an OAuth
                                token or an AWS identity.
                              properties:
                                mechanism:
                                  description: Mechanism is PLAIN, SCRAM-SHA-256,
                                    SCRAM-SHA-512, OAUTHBEARER or AWS_MSK_IAM.
                                  enum:
                                  - PLAIN
                                  - SCRAM-SHA-256
                                  - SCRAM-SHA-512
                                  - OAUTHBEARER
                                  - AWS_MSK_IAM
                                  type: string
                                oauth:
                                  description: OAuth configures OAUTHBEARER.
                                  properties:
                                    extensions:
                                      additionalProperties:
                                        type: string
                                      description: Extensions go to the brokers with
                                        the token, such as logicalCluster and identityPoolId
                                        for Confluent Cloud.
                                      maxProperties: 32
                                      type: object
                                    scopes:
                                      description: Scopes lists the scopes to ask
                                        for.
                                      items:
                                        type: string
                                      maxItems: 32
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    tls:
                                      description: TLS configures the connection to
                                        tokenURL. By default it trusts the system's
                                        authorities.
                                      properties:
                                        secretRef:
                                          description: SecretRef names a Secret with
                                            ca.crt, or with tls.crt and tls.key for
                                            a client certificate, or with all three.
                                          properties:
                                            name:
                                              description: Name is the Secret's name.
                                              maxLength: 253
                                              pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$|\$\{[A-Za-z_][A-Za-z0-9_-]*\}
                                              type: string
                                          required:
                                          - name
                                          type: object
                                        serverName:
                                          description: ServerName is the name in the
                                            brokers' certificates, where it differs
                                            from their address.
                                          maxLength: 253
                                          type: string
                                      type: object
                                    tokenURL:
                                      description: TokenURL is the endpoint that gives
                                        tokens for the Secret's clientID and clientSecret.
                                      maxLength: 2048
                                      type: string
                                  type: object
                                secretRef:
                                  description: |-
                                    SecretRef names a Secret with username and password. For OAUTHBEARER it has clientID and clientSecret, or a token
                                    if there is no oauth.tokenURL. For AWS_MSK_IAM it has AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, and may be
                                    left out to use the pod's role.
                                  properties:
                                    name:
                                      description: Name is the Secret's name.
                                      maxLength: 253
                                      pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$|\$\{[A-Za-z_][A-Za-z0-9_-]*\}
                                      type: string
                                  required:
                                  - name
                                  type: object
                              required:
                              - mechanism
                              type: object
                              x-kubernetes-validations:
                              - message: this mechanism needs secretRef
                                rule: has(self.secretRef) || self.mechanism == 'AWS_MSK_IAM'
                            schema:
                              description: Schema is the Avro schema of the values,
                                or the text of their .proto file. With a registry
                                it is optional.
                              maxLength: 262144
                              type: string
                            timestamp:
                              description: Timestamp gives the message's time, such
                                as eventTime(). The default is the time of writing.
                              maxLength: 8192
                              minLength: 1
                              type: string
                            tls:
                              description: 'TLS encrypts the connection. `tls: {}`
                                trusts the system''s authorities.'
                              properties:
                                secretRef:
                                  description: SecretRef names a Secret with ca.crt,
                                    or with tls.crt and tls.key for a client certificate,
                                    or with all three.
                                  properties:
                                    name:
                                      description: Name is the Secret's name.
                                      maxLength: 253
                                      pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$|\$\{[A-Za-z_][A-Za-z0-9_-]*\}
                                      type: string
                                  required:
                                  - name
                                  type: object
                                serverName:
                                  description: ServerName is the name in the brokers'
                                    certificates, where it differs from their address.
                                  maxLength: 253
                                  type: string
                              type: object
                            topic:
                              description: Topic is the topic to write to.
                              maxLength: 249
                              minLength: 1
                              type: string
                            transactionTimeout:
                              description: TransactionTimeout is how long the brokers
                                keep an uncommitted transaction. It must outlast an
                                outage of the job.
                              maxLength: 96
                              pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h|d))+)$|\$\{[A-Za-z_][A-Za-z0-9_-]*\}
                              type: string
                            transactionalIDPrefix:
                              description: TransactionalIDPrefix starts every transactional
                                id, for brokers that grant access by prefix.
                              maxLength: 128
                              type: string
                            value:
                              description: Value gives the message's value, in the
                                forms of key. Null makes a tombstone. The default
                                is the record.
                              maxLength: 8192
                              minLength: 1
                              type: string
                          required:
                          - brokers
                          - topic
                          type: object
                        name:
                          description: Name identifies the sink's pending output across
                            upgrades.
                          maxLength: 63
                          pattern: ^[A-Za-z0-9][A-Za-z0-9_-]*$
                          type: string
                        postgres:
                          description: Postgres appends to a PostgreSQL table or upserts
                            into it, exactly once.
                          properties:
                            password:
                              description: Password takes the place of the one in
                                the URL, and needs no escaping.
                              maxLength: 2048
                              type: string
                            stagingSchema:
                              description: StagingSchema holds the rows that wait
                                for their checkpoint, and the record of commits. The
                                default is weir_sink.
                              maxLength: 63
                              type: string
                            table:
                              description: Table is a name such as orders or shop.orders.
                              maxLength: 256
                              minLength: 1
                              type: string
                            url:
                              description: |-
                                URL is postgres://user:password@host:5432/database, with any of libpq's parameters, or JDBC's form.
                                Take it, or the password, from a variable that a Secret fills.
                              maxLength: 2048
                              minLength: 1
                              type: string
                            user:
                              description: User takes the place of the one in the
                                URL.
                              maxLength: 256
                              type: string
                          required:
                          - table
                          - url
                          type: object
                        primaryKey:
                          description: |-
                            PrimaryKey names the fields that identify a row at the destination. The sink then writes, at each checkpoint,
                            the new row or a delete for each key that has changed.
                          items:
                            type: string
                          maxItems: 32
                          type: array
                          x-kubernetes-list-type: atomic
                        stdout:
                          description: Stdout prints each record at once, so a record
                            may be printed again after a failure.
                          type: object
                      required:
                      - name
                      type: object
                      x-kubernetes-validations:
                      - message: set exactly one of file, kafka, postgres, iceberg
                          and stdout
                        rule: (has(self.file)?1:0)+(has(self.kafka)?1:0)+(has(self.postgres)?1:0)+(has(self.iceberg)?1:0)+(has(self.stdout)?1:0)==1
                    maxItems: 32
                    minItems: 1
                    type: array
                    x-kubernetes-list-type: atomic
                  sources:
                    description: Sources read records.
                    items:
                      description: PipelineSource reads records from files, Kafka,
                        PostgreSQL or a generator.
                      properties:
                        after:
                          description: After names a source that must end first. This
                            one then continues its stream and its watermark.
                          maxLength: 63
                          pattern: ^[A-Za-z0-9][A-Za-z0-9_-]*$
                          type: string
                        envelope:
                          description: Envelope is Debezium where each record is one
                            of its change events. It needs primaryKey.
                          enum:
                          - Debezium
                          type: string
                        eventTime:
                          description: EventTime says when each record happened. Windows
                            need it, and so do joins that go by time.
                          properties:
                            field:
                              description: Field holds the time. Dots reach into objects.
                              maxLength: 1024
                              minLength: 1
                              type: string
                            format:
                              description: |-
                                Format is EpochSeconds, EpochMillis, EpochMicros, EpochNanos, or a Go layout such as "02/01/2006 15:04".
                                By default it is RFC 3339 or another year-first spelling, and a number is seconds
                                or milliseconds since 1970, told apart by its size.
                              maxLength: 128
                              type: string
                            idleTimeout:
                              description: |-
                                IdleTimeout is how long a file or partition may have nothing to read before windows stop
                                waiting for it. By default they wait forever.
                              maxLength: 96
                              pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h|d))+)$|\$\{[A-Za-z_][A-Za-z0-9_-]*\}
                              type: string
                            maxAhead:
                              description: |-
                                MaxAhead is how far a record's time may lie ahead of the clock. A record beyond it is a bad record,
                                and does not move the watermark. By default it is taken, with a warning.
                              maxLength: 96
                              pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h|d))+)$|\$\{[A-Za-z_][A-Za-z0-9_-]*\}
                              type: string
                            maxDelay:
                              description: |-
                                MaxDelay is how far a record may trail the latest of its file or partition before it is late.
                                Without it no record is late and windows close when the input ends, so an endless source must set it
                                if a window, a join or a ttl follows. Where none does and nothing reads its late records, none is dropped.
                              maxLength: 96
                              pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h|d))+)$|\$\{[A-Za-z_][A-Za-z0-9_-]*\}
                              type: string
                            timeZone:
                              description: TimeZone is the zone of times that state
                                none, such as America/New_York. The default is UTC.
                              maxLength: 64
                              type: string
                          required:
                          - field
                          type: object
                        file:
                          description: File reads files of JSON Lines, CSV, Parquet
                            or Avro.
                          properties:
                            columns:
                              description: Columns names the columns of CSV files
                                that have no header.
                              items:
                                type: string
                              maxItems: 1024
                              type: array
                              x-kubernetes-list-type: atomic
                            compression:
                              description: Compression is None, Gzip or Zstd. By default
                                each file's extension decides.
                              enum:
                              - None
                              - Gzip
                              - Zstd
                              - none
                              - gzip
                              - zstd
                              type: string
                            credentialsSecretRef:
                              description: |-
                                CredentialsSecretRef names a Secret with AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or
                                with the keys that checkpoint.storage takes for that kind of path.
                              properties:
                                name:
                                  description: Name is the Secret's name.
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$|\$\{[A-Za-z_][A-Za-z0-9_-]*\}
                                  type: string
                              required:
                              - name
                              type: object
                            decimal:
                              description: Decimal is the decimal mark of CSV numbers,
                                "." or ",". Once it is stated, the other may group
                                thousands.
                              maxLength: 1
                              type: string
                            encoding:
                              description: Encoding is the character set of files
                                without a byte-order mark, such as windows-1252. The
                                default is UTF-8.
                              maxLength: 64
                              type: string
                            endpoint:
                              description: Endpoint is the URL of the service, or
                                for az:// that of the storage account.
                              maxLength: 2048
                              type: string
                            format:
                              description: |-
                                Format is JSONLines, which also reads a JSON array of objects, CSV, Parquet or Avro.
                                By default each file's extension decides.
                              enum:
                              - JSONLines
                              - CSV
                              - Parquet
                              - Avro
                              - jsonl
                              - json
                              - csv
                              - parquet
                              - avro
                              type: string
                            nulls:
                              description: Nulls lists the CSV cells that mean null
                                besides the empty one, such as NA.
                              items:
                                type: string
                              maxItems: 32
                              type: array
                              x-kubernetes-list-type: atomic
                            path:
                              description: |-
                                Path is local or starts with s3://, az://, gs:// or hdfs://. A source takes a file, a folder or a glob,
                                and a sink a folder.
                              maxLength: 2048
                              minLength: 1
                              type: string
                            quote:
                              description: |-
                                Quote is the character around CSV cells that hold a separator or a line break. The default is the double quote.
                                With "", no character quotes, as in most tab-separated files.
                              maxLength: 1
                              type: string
                            region:
                              description: Region is an S3 bucket's region.
                              maxLength: 64
                              type: string
                            separator:
                              description: Separator is the character between CSV
                                cells. By default a file's first lines decide.
                              maxLength: 1
                              type: string
                            skipLines:
                              description: SkipLines is the number of lines, such
                                as a title, above a CSV file's header.
                              format: int32
                              maximum: 1000000000
                              minimum: 0
                              type: integer
                            splitSize:
                              anyOf:
                              - type: integer
                              - type: string
                              description: |-
                                SplitSize is the size of the pieces in which tasks share a big file.
                                The default is 64Mi for plain text, and 8Mi for Parquet.
                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE][-+]?[0-9]{1,2}))?$
                              x-kubernetes-int-or-string: true
                            textColumns:
                              description: TextColumns lists the CSV columns that
                                stay text even where a cell looks like a number or
                                a boolean.
                              items:
                                type: string
                              maxItems: 1024
                              type: array
                              x-kubernetes-list-type: atomic
                            watch:
                              description: Watch is how often to look for new files.
                                With it the source never ends.
                              maxLength: 96
                              pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h|d))+)$|\$\{[A-Za-z_][A-Za-z0-9_-]*\}
                              type: string
                          required:
                          - path
                          type: object
                        forgetDeletesAfter:
                          description: |-
                            ForgetDeletesAfter is how long a table remembers a deleted key, so that an older row from another file
                            or partition cannot bring it back. By default it does so forever.
                          maxLength: 96
                          pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h|d))+)$|\$\{[A-Za-z_][A-Za-z0-9_-]*\}
                          type: string
                        generator:
                          description: Generator makes up records, the same ones on
                            every run.
                          properties:
                            count:
                              description: Count is the number of records. Without
                                it the source never ends.
                              format: int64
                              minimum: 1
                              type: integer
                            fields:
                              additionalProperties:
                                description: |-
                                  Expression is written in the expr language (https://expr-lang.org). A bare name is a field
                                  of the record, and nulls behave as in SQL.
                                maxLength: 8192
                                minLength: 1
                                type: string
                              description: |-
                                Fields gives each field's expression, which may use `index` (0, 1, 2, ...), `time`, random() and pick(list).
                                Every record also has the fields `index` and `time`.
                              maxProperties: 256
                              type: object
                            interval:
                              description: Interval is how much later each record's
                                `time` is than the one before. The default is 1s.
                              maxLength: 96
                              pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h|d))+)$|\$\{[A-Za-z_][A-Za-z0-9_-]*\}
                              type: string
                            seed:
                              description: Seed chooses another run of random() and
                                pick().
                              format: int64
                              type: integer
                            start:
                              description: |-
                                Start is the `time` of the first record, in RFC 3339. The default is 2026-01-01T00:00:00Z.
                                With `now`, each record has the time at which it is made, and there is no Interval.
                              maxLength: 64
                              type: string
                          type: object
                        kafka:
                          description: Kafka reads messages in JSON, Avro or Protobuf.
                          properties:
                            brokers:
                              description: Brokers lists host:port addresses to start
                                from.
                              items:
                                type: string
                              maxItems: 32
                              minItems: 1
                              type: array
                              x-kubernetes-list-type: atomic
                            discoverEvery:
                              description: DiscoverEvery is the time between looks
                                for new partitions and topics. The default is 10s.
                              maxLength: 96
                              pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h|d))+)$|\$\{[A-Za-z_][A-Za-z0-9_-]*\}
                              type: string
                            format:
                              description: 'Format is that of the values: JSON (the
                                default), Avro, Protobuf, or Raw, which is the one
                                field `value`.'
                              enum:
                              - JSON
                              - Avro
                              - Protobuf
                              - Raw
                              type: string
                            group:
                              description: Group is the consumer group that checkpointed
                                offsets are committed to, for lag monitors.
                              maxLength: 249
                              type: string
                            keyFormat:
                              description: |-
                                KeyFormat is that of the keys. By default they are text or JSON, but they have the format of the values if
                                keySchema is set, and in a sink that makes them from its primaryKey and writes Avro with a registry.
                              enum:
                              - JSON
                              - Avro
                              - Protobuf
                              - Raw
                              type: string
                            keyMessage:
                              description: KeyMessage is like message, for the keys.
                              maxLength: 1024
                              type: string
                            keySchema:
                              description: KeySchema is like schema, for the keys.
                              maxLength: 262144
                              type: string
                            message:
                              description: Message names the Protobuf message of the
                                values. The default is the first in the schema.
                              maxLength: 1024
                              type: string
                            metadata:
                              additionalProperties:
                                type: string
                              description: |-
                                Metadata adds fields to each record. It maps a field's name to key, keyBase64, timestamp, headers, headerList,
                                topic, partition, offset or tombstone.
                              maxProperties: 32
                              type: object
                            readUncommitted:
                              description: ReadUncommitted also reads the messages
                                of open and aborted transactions.
                              type: boolean
                            registry:
                              description: Registry holds the schemas. With it, Avro
                                and Protobuf start with their schema's id, as Confluent
                                frames them.
                              properties:
                                keySubject:
                                  description: KeySubject is the subject of a sink's
                                    keys, whatever subjectNaming says.
                                  maxLength: 1024
                                  type: string
                                readOnly:
                                  description: ReadOnly keeps a sink from registering
                                    schemas, so its own must be there already.
                                  type: boolean
                                secretRef:
                                  description: SecretRef names a Secret with username
                                    and password, or with a bearer token under the
                                    key token.
                                  properties:
                                    name:
                                      description: Name is the Secret's name.
                                      maxLength: 253
                                      pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$|\$\{[A-Za-z_][A-Za-z0-9_-]*\}
                                      type: string
                                  required:
                                  - name
                                  type: object
                                subject:
                                  description: Subject is the subject of a sink's
                                    values, whatever subjectNaming says.
                                  maxLength: 1024
                                  type: string
                                subjectNaming:
                                  description: |-
                                    SubjectNaming names a sink's subjects: Topic (the default) gives orders-value and orders-key,
                                    Record gives shop.Order, and TopicAndRecord gives orders-shop.Order.
                                  enum:
                                  - Topic
                                  - Record
                                  - TopicAndRecord
                                  type: string
                                tls:
                                  description: TLS configures https. By default it
                                    trusts the system's authorities.
                                  properties:
                                    secretRef:
                                      description: SecretRef names a Secret with ca.crt,
                                        or with tls.crt and tls.key for a client certificate,
                                        or with all three.
                                      properties:
                                        name:
                                          description: Name is the Secret's name.
                                          maxLength: 253
                                          pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$|\$\{[A-Za-z_][A-Za-z0-9_-]*\}
                                          type: string
                                      required:
                                      - name
                                      type: object
                                    serverName:
                                      description: ServerName is the name in the brokers'
                                        certificates, where it differs from their
                                        address.
                                      maxLength: 253
                                      type: string
                                  type: object
                                url:
                                  description: URL starts with http:// or https://.
                                    Several, with commas between them, are tried in
                                    turn.
                                  maxLength: 2048
                                  minLength: 1
                                  type: string
                              required:
                              - url
                              type: object
                            sasl:
                              description: SASL logs in with a password, an OAuth
                                token or an AWS identity.
                              properties:
                                mechanism:
                                  description: Mechanism is PLAIN, SCRAM-SHA-256,
                                    SCRAM-SHA-512, OAUTHBEARER or AWS_MSK_IAM.
                                  enum:
                                  - PLAIN
                                  - SCRAM-SHA-256
                                  - SCRAM-SHA-512
                                  - OAUTHBEARER
                                  - AWS_MSK_IAM
                                  type: string
                                oauth:
                                  description: OAuth configures OAUTHBEARER.
                                  properties:
                                    extensions:
                                      additionalProperties:
                                        type: string
                                      description: Extensions go to the brokers with
                                        the token, such as logicalCluster and identityPoolId
                                        for Confluent Cloud.
                                      maxProperties: 32
                                      type: object
                                    scopes:
                                      description: Scopes lists the scopes to ask
                                        for.
                                      items:
                                        type: string
                                      maxItems: 32
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    tls:
                                      description: TLS configures the connection to
                                        tokenURL. By default it trusts the system's
                                        authorities.
                                      properties:
                                        secretRef:
                                          description: SecretRef names a Secret with
                                            ca.crt, or with tls.crt and tls.key for
                                            a client certificate, or with all three.
                                          properties:
                                            name:
                                              description: Name is the Secret's name.
                                              maxLength: 253
                                              pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$|\$\{[A-Za-z_][A-Za-z0-9_-]*\}
                                              type: string
                                          required:
                                          - name
                                          type: object
                                        serverName:
                                          description: ServerName is the name in the
                                            brokers' certificates, where it differs
                                            from their address.
                                          maxLength: 253
                                          type: string
                                      type: object
                                    tokenURL:
                                      description: TokenURL is the endpoint that gives
                                        tokens for the Secret's clientID and clientSecret.
                                      maxLength: 2048
                                      type: string
                                  type: object
                                secretRef:
                                  description: |-
                                    SecretRef names a Secret with username and password. For OAUTHBEARER it has clientID and clientSecret, or a token
                                    if there is no oauth.tokenURL. For AWS_MSK_IAM it has AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, and may be
                                    left out to use the pod's role.
                                  properties:
                                    name:
                                      description: Name is the Secret's name.
                                      maxLength: 253
                                      pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$|\$\{[A-Za-z_][A-Za-z0-9_-]*\}
                                      type: string
                                  required:
                                  - name
                                  type: object
                              required:
                              - mechanism
                              type: object
                              x-kubernetes-validations:
                              - message: this mechanism needs secretRef
                                rule: has(self.secretRef) || self.mechanism == 'AWS_MSK_IAM'
                            schema:
                              description: Schema is the Avro schema of the values,
                                or the text of their .proto file. With a registry
                                it is optional.
                              maxLength: 262144
                              type: string
                            skipDeleted:
                              description: |-
                                SkipDeleted goes on from a partition's first message when retention has deleted unread ones.
                                By default that fails the job.
                              type: boolean
                            startFrom:
                              description: 'StartFrom is where a job without state
                                starts: Earliest (the default), Latest, Committed
                                or an RFC 3339 time.'
                              maxLength: 64
                              type: string
                            stopAt:
                              description: 'StopAt makes the source end: at Latest,
                                as of the job''s first start, or at an RFC 3339 time.'
                              maxLength: 64
                              type: string
                            tls:
                              description: 'TLS encrypts the connection. `tls: {}`
                                trusts the system''s authorities.'
                              properties:
                                secretRef:
                                  description: SecretRef names a Secret with ca.crt,
                                    or with tls.crt and tls.key for a client certificate,
                                    or with all three.
                                  properties:
                                    name:
                                      description: Name is the Secret's name.
                                      maxLength: 253
                                      pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$|\$\{[A-Za-z_][A-Za-z0-9_-]*\}
                                      type: string
                                  required:
                                  - name
                                  type: object
                                serverName:
                                  description: ServerName is the name in the brokers'
                                    certificates, where it differs from their address.
                                  maxLength: 253
                                  type: string
                              type: object
                            tombstones:
                              description: |-
                                Tombstones says what becomes of a message without a value, unless the source is a table. Reject (the default)
                                makes it a bad record, Skip passes over it, and Keep gives a record with only the fields of metadata.
                              enum:
                              - Reject
                              - Skip
                              - Keep
                              type: string
                            topicPattern:
                              description: TopicPattern is a regular expression. Every
                                topic whose whole name matches is read, also those
                                that appear later.
                              maxLength: 1024
                              minLength: 1
                              type: string
                            topics:
                              description: Topics lists the topics to read.
                              items:
                                type: string
                              maxItems: 256
                              minItems: 1
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - brokers
                          type: object
                          x-kubernetes-validations:
                          - message: set exactly one of topics and topicPattern
                            rule: has(self.topics) != has(self.topicPattern)
                        name:
                          description: Name is how steps refer to this source. It
                            identifies the source's position across upgrades.
                          maxLength: 63
                          pattern: ^[A-Za-z0-9][A-Za-z0-9_-]*$
                          type: string
                        postgres:
                          description: Postgres reads a table of PostgreSQL and its
                            changes. It needs no primaryKey.
                          properties:
                            password:
                              description: Password takes the place of the one in
                                the URL, and needs no escaping.
                              maxLength: 2048
                              type: string
                            publication:
                              description: Publication names the publication, to which
                                the table is added if need be. By default it is named
                                as the slot is.
                              maxLength: 63
                              type: string
                            slot:
                              description: Slot names the replication slot, which
                                is created if need be. By default its name is made
                                of the job's.
                              maxLength: 63
                              type: string
                            snapshot:
                              description: |-
                                Snapshot says when the table is copied. With Initial, the default, a job whose state is behind its slot is
                                refused. With WhenNeeded it copies its tables again, and emits the difference.
                              enum:
                              - Initial
                              - WhenNeeded
                              type: string
                            table:
                              description: Table is a name such as orders or shop.orders.
                              maxLength: 256
                              minLength: 1
                              type: string
                            url:
                              description: |-
                                URL is postgres://user:password@host:5432/database, with any of libpq's parameters, or JDBC's form.
                                Take it, or the password, from a variable that a Secret fills.
                              maxLength: 2048
                              minLength: 1
                              type: string
                            user:
                              description: User takes the place of the one in the
                                URL.
                              maxLength: 256
                              type: string
                          required:
                          - table
                          - url
                          type: object
                        primaryKey:
                          description: |-
                            PrimaryKey names the fields that identify a row, which makes the source a table: a later row
                            replaces the one with its key, and a Kafka tombstone deletes it.
                          items:
                            type: string
                          maxItems: 32
                          type: array
                          x-kubernetes-list-type: atomic
                        rateLimit:
                          description: RateLimit is the most records a second, over
                            the whole source. By default there is no limit.
                          format: int64
                          minimum: 1
                          type: integer
                        schema:
                          description: |-
                            Schema gives fields SQL's types, as in "id BIGINT, total DECIMAL(10, 2)". Other fields stay as they are read.
                            A record with a value that does not fit is a bad record.
                          maxLength: 16384
                          type: string
                      required:
                      - name
                      type: object
                      x-kubernetes-validations:
                      - message: set exactly one of file, kafka, postgres and generator
                        rule: (has(self.file)?1:0)+(has(self.kafka)?1:0)+(has(self.postgres)?1:0)+(has(self.generator)?1:0)==1
                    maxItems: 32
                    minItems: 1
                    type: array
                    x-kubernetes-list-type: atomic
                  steps:
                    description: Steps change records. Each reads the one before it,
                      unless it has `from`.
                    items:
                      description: PipelineStep does one thing to records.
                      properties:
                        aggregate:
                          description: Aggregate sums up records by key and window.
                          properties:
                            emit:
                              description: |-
                                Emit is for an aggregate without a window. With Running, each record adds a row with its key's result so far.
                                With Changes the result is a table, in which a key's new row replaces its old one.
                                The default is Changes if the input is a table, and otherwise Running.
                              enum:
                              - Running
                              - Changes
                              type: string
                            fields:
                              additionalProperties:
                                description: |-
                                  Expression is written in the expr language (https://expr-lang.org). A bare name is a field
                                  of the record, and nulls behave as in SQL.
                                maxLength: 8192
                                minLength: 1
                                type: string
                              description: |-
                                Fields gives each result field: count(), count(x), sum(x), min(x), max(x), avg(x), first(x),
                                last(x), countDistinct(x), approxCountDistinct(x), percentile(x, 0.99), stddev(x), collect(x, limit),
                                or an expression over these.
                              maxProperties: 256
                              minProperties: 1
                              type: object
                            key:
                              description: Key groups the records. Without it they
                                form one group.
                              items:
                                description: |-
                                  Expression is written in the expr language (https://expr-lang.org). A bare name is a field
                                  of the record, and nulls behave as in SQL.
                                maxLength: 8192
                                minLength: 1
                                type: string
                              maxItems: 32
                              type: array
                              x-kubernetes-list-type: atomic
                            order:
                              description: Order lists names from fields in the order
                                in which they are written. The rest follow by name.
                              items:
                                type: string
                              maxItems: 256
                              type: array
                              x-kubernetes-list-type: atomic
                            ttl:
                              description: TTL forgets a running result this long
                                after its key's last record. By default it is kept
                                forever.
                              maxLength: 96
                              pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h|d))+)$|\$\{[A-Za-z_][A-Za-z0-9_-]*\}
                              type: string
                            window:
                              description: Window gives one result per key and window.
                                Without it, each record gives its key's running result.
                              properties:
                                allowedLateness:
                                  description: |-
                                    AllowedLateness keeps a window for this long after its end, and lets late records update its result.
                                    It makes the result a table with window_final, as emitEvery does.
                                  maxLength: 96
                                  pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h|d))+)$|\$\{[A-Za-z_][A-Za-z0-9_-]*\}
                                  type: string
                                emitEvery:
                                  description: |-
                                    EmitEvery shows the result so far of each open window that has changed, this often by the clock.
                                    It makes the result a table, whose field window_final says whether the window has ended.
                                  maxLength: 96
                                  pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h|d))+)$|\$\{[A-Za-z_][A-Za-z0-9_-]*\}
                                  type: string
                                every:
                                  description: Every is the time between the starts
                                    of two sliding windows, in the same units as tumbling.
                                  maxLength: 96
                                  pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h|d))+)$|^[0-9]+(w|mo)$|\$\{[A-Za-z_][A-Za-z0-9_-]*\}
                                  type: string
                                maxDuration:
                                  description: MaxDuration ends a session this long
                                    after its first record, even without a pause.
                                  maxLength: 96
                                  pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h|d))+)$|\$\{[A-Za-z_][A-Za-z0-9_-]*\}
                                  type: string
                                offset:
                                  description: Offset starts tumbling or sliding windows
                                    that much later, so that with 6h a day runs from
                                    06:00 to 06:00.
                                  maxLength: 96
                                  pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h|d))+)$|\$\{[A-Za-z_][A-Za-z0-9_-]*\}
                                  type: string
                                session:
                                  description: Session is the pause that ends a session.
                                  maxLength: 96
                                  pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h|d))+)$|\$\{[A-Za-z_][A-Za-z0-9_-]*\}
                                  type: string
                                sliding:
                                  description: Sliding is the length of windows that
                                    overlap, in the same units as tumbling.
                                  maxLength: 96
                                  pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h|d))+)$|^[0-9]+(w|mo)$|\$\{[A-Za-z_][A-Za-z0-9_-]*\}
                                  type: string
                                timeZone:
                                  description: TimeZone aligns windows to that zone's
                                    clock, so that 1d runs from midnight to midnight
                                    there. The default is UTC.
                                  maxLength: 64
                                  type: string
                                tumbling:
                                  description: |-
                                    Tumbling is the length of windows that follow one another. It may also be whole weeks from Monday
                                    or calendar months, such as 1w or 3mo.
                                  maxLength: 96
                                  pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h|d))+)$|^[0-9]+(w|mo)$|\$\{[A-Za-z_][A-Za-z0-9_-]*\}
                                  type: string
                              type: object
                              x-kubernetes-validations:
                              - message: set exactly one of tumbling, sliding and
                                  session
                                rule: (has(self.tumbling)?1:0)+(has(self.sliding)?1:0)+(has(self.session)?1:0)==1
                              - message: sliding and every go together
                                rule: has(self.sliding) == has(self.every)
                          required:
                          - fields
                          type: object
                        call:
                          description: Call asks an HTTP service about each record,
                            and adds the reply.
                          properties:
                            as:
                              description: As names the field that gets the reply.
                                The default is the step's name.
                              maxLength: 1024
                              type: string
                            body:
                              description: Body is sent as it is if it is text, and
                                otherwise as JSON.
                              maxLength: 8192
                              minLength: 1
                              type: string
                            cache:
                              description: Cache lets equal requests share a reply.
                              properties:
                                size:
                                  description: Size is the most replies that a worker
                                    keeps. The default is 10,000. They take at most
                                    16 MiB.
                                  format: int32
                                  maximum: 10000000
                                  minimum: 1
                                  type: integer
                                ttl:
                                  description: TTL is how long a reply is used, by
                                    the clock.
                                  maxLength: 96
                                  pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h|d))+)$|\$\{[A-Za-z_][A-Za-z0-9_-]*\}
                                  type: string
                              required:
                              - ttl
                              type: object
                            concurrency:
                              description: Concurrency is the most calls that one
                                task has under way. The default is 128.
                              format: int32
                              maximum: 10000
                              minimum: 1
                              type: integer
                            headers:
                              additionalProperties:
                                description: |-
                                  Expression is written in the expr language (https://expr-lang.org). A bare name is a field
                                  of the record, and nulls behave as in SQL.
                                maxLength: 8192
                                minLength: 1
                                type: string
                              description: Headers gives each header's value. One
                                that is null is left out.
                              maxProperties: 256
                              type: object
                            method:
                              description: Method is GET by default, and POST if there
                                is a body.
                              maxLength: 96
                              type: string
                            retries:
                              description: Retries is how often a call is repeated
                                after no reply, or the status 408, 429 or 5xx. The
                                default is 3.
                              format: int32
                              maximum: 100
                              minimum: 0
                              type: integer
                            timeout:
                              description: Timeout bounds each try. The default is
                                10s.
                              maxLength: 96
                              pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h|d))+)$|\$\{[A-Za-z_][A-Za-z0-9_-]*\}
                              type: string
                            url:
                              description: URL gives the address, as in '"http://rates/v1/"
                                + urlEncode(currency)'. Where it is null, so is the
                                reply.
                              maxLength: 8192
                              minLength: 1
                              type: string
                          required:
                          - url
                          type: object
                        dedupe:
                          description: Dedupe keeps the first record of each key.
                          properties:
                            key:
                              description: Key says which records count as the same.
                              items:
                                description: |-
                                  Expression is written in the expr language (https://expr-lang.org). A bare name is a field
                                  of the record, and nulls behave as in SQL.
                                maxLength: 8192
                                minLength: 1
                                type: string
                              maxItems: 32
                              minItems: 1
                              type: array
                              x-kubernetes-list-type: atomic
                            ttl:
                              description: TTL forgets a key this long after the record
                                that was kept. By default it is never forgotten.
                              maxLength: 96
                              pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h|d))+)$|\$\{[A-Za-z_][A-Za-z0-9_-]*\}
                              type: string
                          required:
                          - key
                          type: object
                        filter:
                          description: Filter keeps the records for which it is true.
                          maxLength: 8192
                          minLength: 1
                          type: string
                        from:
                          description: From names the sources and steps to read, which
                            are merged. The default is the step before.
                          items:
                            description: |-
                              StreamName is the name of a source or step. With .late or .errors after it, it stands for
                              that one's late or bad records.
                            maxLength: 70
                            minLength: 1
                            type: string
                          maxItems: 32
                          type: array
                          x-kubernetes-list-type: atomic
                        join:
                          description: Join pairs records with those of another stream
                            or table.
                          properties:
                            key:
                              description: Key is computed from this step's own records.
                              items:
                                description: |-
                                  Expression is written in the expr language (https://expr-lang.org). A bare name is a field
                                  of the record, and nulls behave as in SQL.
                                maxLength: 8192
                                minLength: 1
                                type: string
                              maxItems: 32
                              minItems: 1
                              type: array
                              x-kubernetes-list-type: atomic
                            ttl:
                              description: TTL forgets a record this long after it
                                came, in a join without within. By default it is kept
                                until it is deleted.
                              maxLength: 96
                              pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h|d))+)$|\$\{[A-Za-z_][A-Za-z0-9_-]*\}
                              type: string
                            type:
                              description: |-
                                Type is Inner (the default). Left also passes on this step's records that have no partner,
                                Right those of the other stream, and Full both.
                              enum:
                              - Inner
                              - Left
                              - Right
                              - Full
                              type: string
                            with:
                              description: With names the other stream. Its record
                                appears in the result under that name.
                              maxLength: 70
                              minLength: 1
                              type: string
                            withKey:
                              description: WithKey is computed from the other stream's
                                records. The default is key.
                              items:
                                description: |-
                                  Expression is written in the expr language (https://expr-lang.org). A bare name is a field
                                  of the record, and nulls behave as in SQL.
                                maxLength: 8192
                                minLength: 1
                                type: string
                              maxItems: 32
                              type: array
                              x-kubernetes-list-type: atomic
                            within:
                              description: |-
                                Within is the most that the two event times may differ, either way. Without it both sides are kept,
                                and the result follows their changes.
                              maxLength: 96
                              pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h|d))+)$|\$\{[A-Za-z_][A-Za-z0-9_-]*\}
                              type: string
                          required:
                          - key
                          - with
                          type: object
                        lookup:
                          description: Lookup adds the latest row with the same key
                            from a table.
                          properties:
                            asOf:
                              description: AsOf, set to EventTime, takes the version
                                of the row that held at the record's time, and waits
                                for the watermark.
                              enum:
                              - EventTime
                              type: string
                            key:
                              description: Key is computed from this step's own records.
                              items:
                                description: |-
                                  Expression is written in the expr language (https://expr-lang.org). A bare name is a field
                                  of the record, and nulls behave as in SQL.
                                maxLength: 8192
                                minLength: 1
                                type: string
                              maxItems: 32
                              minItems: 1
                              type: array
                              x-kubernetes-list-type: atomic
                            postgres:
                              description: |-
                                Postgres asks a database in place of a source. Then with only names the field that gets the row,
                                and withKey names the table's columns.
                              properties:
                                cache:
                                  description: Cache lets records with equal keys
                                    share an answer, also the answer that there is
                                    no row.
                                  properties:
                                    size:
                                      description: Size is the most replies that a
                                        worker keeps. The default is 10,000. They
                                        take at most 16 MiB.
                                      format: int32
                                      maximum: 10000000
                                      minimum: 1
                                      type: integer
                                    ttl:
                                      description: TTL is how long a reply is used,
                                        by the clock.
                                      maxLength: 96
                                      pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h|d))+)$|\$\{[A-Za-z_][A-Za-z0-9_-]*\}
                                      type: string
                                  required:
                                  - ttl
                                  type: object
                                password:
                                  description: Password takes the place of the one
                                    in the URL, and needs no escaping.
                                  maxLength: 2048
                                  type: string
                                table:
                                  description: Table is a name such as orders or shop.orders.
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                                url:
                                  description: |-
                                    URL is postgres://user:password@host:5432/database, with any of libpq's parameters, or JDBC's form.
                                    Take it, or the password, from a variable that a Secret fills.
                                  maxLength: 2048
                                  minLength: 1
                                  type: string
                                user:
                                  description: User takes the place of the one in
                                    the URL.
                                  maxLength: 256
                                  type: string
                              required:
                              - table
                              - url
                              type: object
                            type:
                              description: Type is Left (the default), which passes
                                on a record that found no row, or Inner, which does
                                not.
                              enum:
                              - Inner
                              - Left
                              type: string
                            with:
                              description: With names the other stream. Its record
                                appears in the result under that name.
                              maxLength: 70
                              minLength: 1
                              type: string
                            withKey:
                              description: WithKey is computed from the other stream's
                                records. The default is key.
                              items:
                                description: |-
                                  Expression is written in the expr language (https://expr-lang.org). A bare name is a field
                                  of the record, and nulls behave as in SQL.
                                maxLength: 8192
                                minLength: 1
                                type: string
                              maxItems: 32
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - key
                          - with
                          type: object
                        map:
                          description: Map sets, keeps and drops fields.
                          properties:
                            drop:
                              description: Drop lists fields to remove.
                              items:
                                type: string
                              maxItems: 256
                              type: array
                              x-kubernetes-list-type: atomic
                            keep:
                              description: Keep lists the only fields to pass on,
                                in their order. One that is missing becomes null.
                              items:
                                type: string
                              maxItems: 256
                              type: array
                              x-kubernetes-list-type: atomic
                            order:
                              description: Order lists names from set in the order
                                in which new fields are added. The rest follow by
                                name.
                              items:
                                type: string
                              maxItems: 256
                              type: array
                              x-kubernetes-list-type: atomic
                            set:
                              additionalProperties:
                                description: |-
                                  Expression is written in the expr language (https://expr-lang.org). A bare name is a field
                                  of the record, and nulls behave as in SQL.
                                maxLength: 8192
                                minLength: 1
                                type: string
                              description: Set gives fields new values. Every expression
                                sees the record as it came in.
                              maxProperties: 256
                              type: object
                          type: object
                          x-kubernetes-validations:
                          - message: set keep or drop, not both
                            rule: '!(has(self.keep) && has(self.drop))'
                        name:
                          description: Name is how other steps refer to this one.
                            It identifies the step's state across upgrades.
                          maxLength: 63
                          pattern: ^[A-Za-z0-9][A-Za-z0-9_-]*$
                          type: string
                        topN:
                          description: TopN keeps the largest records of each key.
                          properties:
                            by:
                              description: By gives the value to rank by, largest
                                first. A record for which it is null is not ranked.
                              maxLength: 8192
                              minLength: 1
                              type: string
                            key:
                              description: Key groups the records. Without it they
                                form one group.
                              items:
                                description: |-
                                  Expression is written in the expr language (https://expr-lang.org). A bare name is a field
                                  of the record, and nulls behave as in SQL.
                                maxLength: 8192
                                minLength: 1
                                type: string
                              maxItems: 32
                              type: array
                              x-kubernetes-list-type: atomic
                            limit:
                              description: Limit is the number of records to keep.
                              format: int32
                              maximum: 10000
                              minimum: 1
                              type: integer
                            window:
                              description: Window says which records compete. Without
                                it the result is a table of the current best, which
                                gains only rank.
                              properties:
                                allowedLateness:
                                  description: |-
                                    AllowedLateness keeps a window for this long after its end, and lets late records update its result.
                                    It makes the result a table with window_final, as emitEvery does.
                                  maxLength: 96
                                  pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h|d))+)$|\$\{[A-Za-z_][A-Za-z0-9_-]*\}
                                  type: string
                                emitEvery:
                                  description: |-
                                    EmitEvery shows the result so far of each open window that has changed, this often by the clock.
                                    It makes the result a table, whose field window_final says whether the window has ended.
                                  maxLength: 96
                                  pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h|d))+)$|\$\{[A-Za-z_][A-Za-z0-9_-]*\}
                                  type: string
                                every:
                                  description: Every is the time between the starts
                                    of two sliding windows, in the same units as tumbling.
                                  maxLength: 96
                                  pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h|d))+)$|^[0-9]+(w|mo)$|\$\{[A-Za-z_][A-Za-z0-9_-]*\}
                                  type: string
                                maxDuration:
                                  description: MaxDuration ends a session this long
                                    after its first record, even without a pause.
                                  maxLength: 96
                                  pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h|d))+)$|\$\{[A-Za-z_][A-Za-z0-9_-]*\}
                                  type: string
                                offset:
                                  description: Offset starts tumbling or sliding windows
                                    that much later, so that with 6h a day runs from
                                    06:00 to 06:00.
                                  maxLength: 96
                                  pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h|d))+)$|\$\{[A-Za-z_][A-Za-z0-9_-]*\}
                                  type: string
                                session:
                                  description: Session is the pause that ends a session.
                                  maxLength: 96
                                  pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h|d))+)$|\$\{[A-Za-z_][A-Za-z0-9_-]*\}
                                  type: string
                                sliding:
                                  description: Sliding is the length of windows that
                                    overlap, in the same units as tumbling.
                                  maxLength: 96
                                  pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h|d))+)$|^[0-9]+(w|mo)$|\$\{[A-Za-z_][A-Za-z0-9_-]*\}
                                  type: string
                                timeZone:
                                  description: TimeZone aligns windows to that zone's
                                    clock, so that 1d runs from midnight to midnight
                                    there. The default is UTC.
                                  maxLength: 64
                                  type: string
                                tumbling:
                                  description: |-
                                    Tumbling is the length of windows that follow one another. It may also be whole weeks from Monday
                                    or calendar months, such as 1w or 3mo.
                                  maxLength: 96
                                  pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h|d))+)$|^[0-9]+(w|mo)$|\$\{[A-Za-z_][A-Za-z0-9_-]*\}
                                  type: string
                              type: object
                              x-kubernetes-validations:
                              - message: set exactly one of tumbling, sliding and
                                  session
                                rule: (has(self.tumbling)?1:0)+(has(self.sliding)?1:0)+(has(self.session)?1:0)==1
                              - message: sliding and every go together
                                rule: has(self.sliding) == has(self.every)
                          required:
                          - by
                          - limit
                          type: object
                        unnest:
                          description: Unnest gives one record per element of an array.
                          properties:
                            as:
                              description: As names the field that gets the element.
                                The default is the last name in field.
                              maxLength: 1024
                              type: string
                            field:
                              description: Field holds the array. Dots reach into
                                objects.
                              maxLength: 1024
                              minLength: 1
                              type: string
                            keepEmpty:
                              description: KeepEmpty passes on a record whose array
                                is empty or null, with a null element.
                              type: boolean
                          required:
                          - field
                          type: object
                      required:
                      - name
                      type: object
                      x-kubernetes-validations:
                      - message: set exactly one of filter, map, unnest, aggregate,
                          dedupe, join, lookup, topN and call
                        rule: (has(self.filter)?1:0)+(has(self.map)?1:0)+(has(self.unnest)?1:0)+(has(self.aggregate)?1:0)+(has(self.dedupe)?1:0)+(has(self.join)?1:0)+(has(self.lookup)?1:0)+(has(self.topN)?1:0)+(has(self.call)?1:0)==1
                    maxItems: 128
                    type: array
                    x-kubernetes-list-type: atomic
                required:
                - sinks
                - sources
                type: object
              restart:
                description: Restart says how the job is started again after a failure.
                properties:
                  backoff:
                    description: Backoff is the wait after the second failure in a
                      row. It doubles with each further one. The default is 1s.
                    maxLength: 96
                    pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h|d))+)$|\$\{[A-Za-z_][A-Za-z0-9_-]*\}
                    type: string
                  limit:
                    description: |-
                      Limit is the most restarts in a row. After it the job is Failed until its spec is edited.
                      Evictions and storage errors do not count. By default there is no limit.
                    format: int32
                    maximum: 1000000
                    minimum: 0
                    type: integer
                  maxBackoff:
                    description: MaxBackoff bounds that wait. The default is 5m.
                    maxLength: 96
                    pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h|d))+)$|\$\{[A-Za-z_][A-Za-z0-9_-]*\}
                    type: string
                type: object
              restore:
                description: Restore says where state comes from when the job's own
                  folder is not the answer.
                properties:
                  acceptDestinations:
                    description: |-
                      AcceptDestinations goes on although a sink's database table holds later output than the restored state covers,
                      or has lost some. Rows are then written again, or stay missing. Remove it once the job runs.
                    type: boolean
                  checkpoint:
                    description: Checkpoint goes back to a retained checkpoint of
                      the job's own folder. Output since then is written again.
                    format: int64
                    minimum: 1
                    type: integer
                  dropState:
                    description: DropState names steps whose stored state may be left
                      behind, because they are gone or have changed.
                    items:
                      maxLength: 253
                      type: string
                    maxItems: 256
                    type: array
                    x-kubernetes-list-type: atomic
                  empty:
                    description: Empty starts without state.
                    type: boolean
                  generation:
                    description: |-
                      Generation applies the source once more when it is higher than the last one applied.
                      So reverting a commit never rewinds state.
                    format: int64
                    minimum: 0
                    type: integer
                  required:
                    description: Required refuses to start without state.
                    type: boolean
                  resetWatermarks:
                    description: |-
                      ResetWatermarks makes sources and steps forget their watermarks, and keep all other state. It repairs
                      a job whose watermark a wrong event time has moved. It applies once, and again for each other generation.
                    type: boolean
                  savepointRef:
                    description: SavepointRef names a Savepoint. The job waits until
                      that has completed.
                    properties:
                      name:
                        description: Name is the object's name.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                        type: string
                    required:
                    - name
                    type: object
                  takeOver:
                    description: TakeOver claims a folder that a job in another cluster
                      owns, and so fences that job.
                    type: boolean
                  url:
                    description: URL names a savepoint, or another job's folder, which
                      is only read.
                    maxLength: 1024
                    type: string
                    x-kubernetes-validations:
                    - message: must be s3://bucket/folder, az://container/folder,
                        gs://bucket/folder, hdfs://host:port/folder, file:///folder
                        or memory://, with no credentials in it
                      rule: self.matches('^(s3://[^/@]+(/.*)?|file:///.+|memory://.*)$')
                        || self.matches('^(az|gs|hdfs)://[^/@?]+(/.*)?$')
                type: object
                x-kubernetes-validations:
                - message: set at most one of savepointRef, url, empty and checkpoint
                  rule: (has(self.savepointRef)?1:0)+(has(self.url)?1:0)+(has(self.empty)&&self.empty?1:0)+(has(self.checkpoint)?1:0)<=1
                - message: empty and required contradict each other
                  rule: '!(has(self.empty) && self.empty && has(self.required) &&
                    self.required)'
              savepoints:
                description: Savepoints takes savepoints on a schedule.
                properties:
                  retain:
                    description: Retain is how many completed ones are kept. Older
                      ones are deleted with their files. The default is 7.
                    format: int32
                    maximum: 1000
                    minimum: 1
                    type: integer
                  schedule:
                    description: Schedule is a cron line such as "0 3 * * *", or @hourly,
                      @daily or "@every 6h".
                    maxLength: 128
                    minLength: 1
                    type: string
                  timeZone:
                    description: TimeZone is the schedule's zone, such as Europe/Paris.
                      The default is UTC.
                    maxLength: 64
                    type: string
                  url:
                    description: URL is the folder under which each gets one of its
                      own. By default they go beside the job's checkpoints.
                    maxLength: 1024
                    type: string
                    x-kubernetes-validations:
                    - message: must be s3://bucket/folder, az://container/folder,
                        gs://bucket/folder, hdfs://host:port/folder, file:///folder
                        or memory://, with no credentials in it
                      rule: self.matches('^(s3://[^/@]+(/.*)?|file:///.+|memory://.*)$')
                        || self.matches('^(az|gs|hdfs)://[^/@?]+(/.*)?$')
                required:
                - schedule
                type: object
              sql:
                description: SQL is a job written as a script in Flink's SQL, which
                  the operator's own worker image runs.
                maxLength: 262144
                minLength: 1
                type: string
              state:
                description: State says how each pod keeps state.
                properties:
                  backend:
                    description: |-
                      Backend is Pebble (the default), which spills to disk, or Heap, which keeps all state in memory.
                      It may change at any time.
                    enum:
                    - Pebble
                    - Heap
                    type: string
                  memory:
                    description: Memory is each pod's budget for state. The default
                      is 256Mi, or 0.4 of the pod's memory limit if it has one.
                    properties:
                      fraction:
                        description: Fraction is the budget as a share of the pod's
                          memory limit, in quotes, such as "0.4".
                        maxLength: 16
                        type: string
                        x-kubernetes-validations:
                        - message: must be a number between 0 and 1, such as "0.4"
                          rule: self.matches('^0?[.][0-9]*[1-9][0-9]*$')
                      size:
                        anyOf:
                        - type: integer
                        - type: string
                        description: Size is the budget, such as 512Mi.
                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE][-+]?[0-9]{1,2}))?$
                        x-kubernetes-int-or-string: true
                    type: object
                    x-kubernetes-validations:
                    - message: set size or fraction, not both
                      rule: '!(has(self.size) && has(self.fraction))'
                  tuning:
                    description: Tuning overrides what the engine would choose by
                      itself.
                    properties:
                      blockCacheSize:
                        anyOf:
                        - type: integer
                        - type: string
                        description: BlockCacheSize fixes the part of the budget that
                          caches blocks read from disk.
                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE][-+]?[0-9]{1,2}))?$
                        x-kubernetes-int-or-string: true
                      bloomBits:
                        description: BloomBits is the size of the Bloom filter per
                          key. Zero turns the filter off.
                        format: int32
                        maximum: 32
                        minimum: 0
                        type: integer
                      compactionThreads:
                        description: CompactionThreads is the most compactions that
                          run at once.
                        format: int32
                        maximum: 64
                        minimum: 1
                        type: integer
                      compression:
                        description: Compression is None, Snappy or Zstd.
                        enum:
                        - None
                        - Snappy
                        - Zstd
                        type: string
                      writeBufferCount:
                        description: WriteBufferCount is how many write buffers a
                          task may hold before writes stall.
                        format: int32
                        maximum: 64
                        minimum: 2
                        type: integer
                      writeBufferSize:
                        anyOf:
                        - type: integer
                        - type: string
                        description: WriteBufferSize is the size of one write buffer,
                          which becomes one sorted run.
                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE][-+]?[0-9]{1,2}))?$
                        x-kubernetes-int-or-string: true
                    type: object
                type: object
              suspend:
                description: Suspend takes a checkpoint and removes the pods. Clearing
                  it resumes the job from there.
                type: boolean
              upgrade:
                description: Upgrade says how a change of the job is rolled out.
                properties:
                  autoRollback:
                    description: |-
                      AutoRollback returns to the last good version when a new one fails before its first checkpoint.
                      The default is true. An upgrade whose restore replaces the job's state is never rolled back.
                    type: boolean
                  savepoint:
                    description: Savepoint takes a savepoint of the running job before
                      it is upgraded.
                    type: boolean
                  stableFor:
                    description: |-
                      StableFor keeps a new version on trial for so long after its first checkpoint. If it fails meanwhile,
                      the version before takes over the newest state, provided that it can. No output is written twice.
                    maxLength: 96
                    pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h|d))+)$|\$\{[A-Za-z_][A-Za-z0-9_-]*\}
                    type: string
                  strategy:
                    description: |-
                      Strategy is Surge (the default), which starts new pods while the job runs, or Recreate, which stops
                      the job and removes its pods first. Recreate pauses for longer, and needs no room for two sets of pods.
                    enum:
                    - Surge
                    - Recreate
                    type: string
                  timeout:
                    description: |-
                      Timeout is how long new pods may take to start before the job counts as stalled, and how long
                      a new version may take to complete its first checkpoint before it counts as failed. The default is 10m.
                    maxLength: 96
                    pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h|d))+)$|\$\{[A-Za-z_][A-Za-z0-9_-]*\}
                    type: string
                type: object
              variables:
                description: Variables gives the values that replace ${name} in the
                  pipeline or the script. Only these names are replaced.
                items:
                  description: Variable is a value that replaces ${name} in the text
                    fields of the pipeline.
                  properties:
                    name:
                      description: Name is what stands between the braces.
                      maxLength: 63
                      pattern: ^[A-Za-z_][A-Za-z0-9_-]*$
                      type: string
                    value:
                      description: Value is the value itself.
                      maxLength: 8192
                      type: string
                    valueFrom:
                      description: ValueFrom names a key of a ConfigMap or Secret,
                        which workers read each time that the job starts.
                      properties:
                        configMapKeyRef:
                          description: ConfigMapKeyRef names a key of a ConfigMap.
                          properties:
                            key:
                              description: Key holds the value.
                              maxLength: 253
                              pattern: ^[-._a-zA-Z0-9]+$
                              type: string
                            name:
                              description: Name is the object's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                              type: string
                          required:
                          - key
                          - name
                          type: object
                        secretKeyRef:
                          description: |-
                            SecretKeyRef names a key of a Secret. Its value appears in no status, Event, log or checkpoint, so it may
                            stand only in the address of a service, or between quotes in an expression.
                          properties:
                            key:
                              description: Key holds the value.
                              maxLength: 253
                              pattern: ^[-._a-zA-Z0-9]+$
                              type: string
                            name:
                              description: Name is the object's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                              type: string
                          required:
                          - key
                          - name
                          type: object
                      type: object
                      x-kubernetes-validations:
                      - message: set exactly one of configMapKeyRef and secretKeyRef
                        rule: has(self.configMapKeyRef) != has(self.secretKeyRef)
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - message: set exactly one of value and valueFrom
                    rule: has(self.value) != has(self.valueFrom)
                maxItems: 128
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              worker:
                description: Worker describes the pods.
                properties:
                  env:
                    description: Env sets environment variables in the worker container.
                    items:
                      description: EnvVar represents an environment variable present
                        in a Container.
                      properties:
                        name:
                          description: |-
                            Name of the environment variable.
                            May consist of any printable ASCII characters except '='.
                          type: string
                        value:
                          description: |-
                            Variable references $(VAR_NAME) are expanded
                            using the previously defined environment variables in the container and
                            any service environment variables. If a variable cannot be resolved,
                            the reference in the input string will be unchanged. Double $$ are reduced
                            to a single $, which allows for escaping the $(VAR_NAME) syntax: i.e.
                            "$$(VAR_NAME)" will produce the string literal "$(VAR_NAME)".
                            Escaped references will never be expanded, regardless of whether the variable
                            exists or not.
                            Defaults to "".
                          type: string
                        valueFrom:
                          description: Source for the environment variable's value.
                            Cannot be used if value is not empty.
                          properties:
                            configMapKeyRef:
                              description: Selects a key of a ConfigMap.
                              properties:
                                key:
                                  description: |-
                                    The key to select from the ConfigMap's Data field.
                                    Keys in the BinaryData field are not currently propagated to container env vars.
                                  type: string
                                name:
                                  default: ""
                                  description: |-
                                    Name of the referent.
                                    This field is effectively required, but due to backwards compatibility is
                                    allowed to be empty. Instances of this type with an empty value here are
                                    almost certainly wrong.
                                    More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                                  type: string
                                optional:
                                  description: Specify whether the ConfigMap or its
                                    key must be defined
                                  type: boolean
                              required:
                              - key
                              type: object
                              x-kubernetes-map-type: atomic
                            fieldRef:
                              description: |-
                                Selects a field of the pod: supports metadata.name, metadata.namespace, `metadata.labels['<KEY>']`, `metadata.annotations['<KEY>']`,
                                spec.nodeName, spec.serviceAccountName, status.hostIP, status.podIP, status.podIPs.
                              properties:
                                apiVersion:
                                  description: Version of the schema the FieldPath
                                    is written in terms of, defaults to "v1".
                                  type: string
                                fieldPath:
                                  description: Path of the field to select in the
                                    specified API version.
                                  type: string
                              required:
                              - fieldPath
                              type: object
                              x-kubernetes-map-type: atomic
                            fileKeyRef:
                              description: |-
                                FileKeyRef selects a key of the env file.
                                Requires the EnvFiles feature gate to be enabled.
                              properties:
                                key:
                                  description: |-
                                    The key within the env file. An invalid key will prevent the pod from starting.
                                    The keys defined within a source may consist of any printable ASCII characters except '='.
                                    During Alpha stage of the EnvFiles feature gate, the key size is limited to 128 characters.
                                  type: string
                                optional:
                                  default: false
                                  description: |-
                                    Specify whether the file or its key must be defined. If the file or key
                                    does not exist, then the env var is not published.
                                    If optional is set to true and the specified key does not exist,
                                    the environment variable will not be set in the Pod's containers.

                                    If optional is set to false and the specified key does not exist,
                                    an error will be returned during Pod creation.
                                  type: boolean
                                path:
                                  description: |-
                                    The path within the volume from which to select the file.
                                    Must be relative and may not contain the '..' path or start with '..'.
                                  type: string
                                volumeName:
                                  description: The name of the volume mount containing
                                    the env file.
                                  type: string
                              required:
                              - key
                              - path
                              - volumeName
                              type: object
                              x-kubernetes-map-type: atomic
                            resourceFieldRef:
                              description: |-
                                Selects a resource of the container: only resources limits and requests
                                (limits.cpu, limits.memory, limits.ephemeral-storage, requests.cpu, requests.memory and requests.ephemeral-storage) are currently supported.
                              properties:
                                containerName:
                                  description: 'Container name: required for volumes,
                                    optional for env vars'
                                  type: string
                                divisor:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  description: Specifies the output format of the
                                    exposed resources, defaults to "1"
                                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE][-+]?[0-9]{1,2}))?$
                                  x-kubernetes-int-or-string: true
                                resource:
                                  description: 'Required: resource to select'
                                  type: string
                              required:
                              - resource
                              type: object
                              x-kubernetes-map-type: atomic
                            secretKeyRef:
                              description: Selects a key of a secret in the pod's
                                namespace
                              properties:
                                key:
                                  description: The key of the secret to select from.  Must
                                    be a valid secret key.
                                  type: string
                                name:
                                  default: ""
                                  description: |-
                                    Name of the referent.
                                    This field is effectively required, but due to backwards compatibility is
                                    allowed to be empty. Instances of this type with an empty value here are
                                    almost certainly wrong.
                                    More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                                  type: string
                                optional:
                                  description: Specify whether the Secret or its key
                                    must be defined
                                  type: boolean
                              required:
                              - key
                              type: object
                              x-kubernetes-map-type: atomic
                          type: object
                      required:
                      - name
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  envFrom:
                    description: EnvFrom sets environment variables from ConfigMaps
                      and Secrets.
                    items:
                      description: EnvFromSource represents the source of a set of
                        ConfigMaps or Secrets
                      properties:
                        configMapRef:
                          description: The ConfigMap to select from
                          properties:
                            name:
                              default: ""
                              description: |-
                                Name of the referent.
                                This field is effectively required, but due to backwards compatibility is
                                allowed to be empty. Instances of this type with an empty value here are
                                almost certainly wrong.
                                More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                              type: string
                            optional:
                              description: Specify whether the ConfigMap must be defined
                              type: boolean
                          type: object
                          x-kubernetes-map-type: atomic
                        prefix:
                          description: |-
                            Optional text to prepend to the name of each environment variable.
                            May consist of any printable ASCII characters except '='.
                          type: string
                        secretRef:
                          description: The Secret to select from
                          properties:
                            name:
                              default: ""
                              description: |-
                                Name of the referent.
                                This field is effectively required, but due to backwards compatibility is
                                allowed to be empty. Instances of this type with an empty value here are
                                almost certainly wrong.
                                More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                              type: string
                            optional:
                              description: Specify whether the Secret must be defined
                              type: boolean
                          type: object
                          x-kubernetes-map-type: atomic
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  localStorage:
                    description: LocalStorage is the volume that caches state. By
                      default it is an emptyDir with no bound.
                    properties:
                      size:
                        anyOf:
                        - type: integer
                        - type: string
                        description: Size bounds the cache. State beyond it lives
                          in checkpoint storage alone.
                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE][-+]?[0-9]{1,2}))?$
                        x-kubernetes-int-or-string: true
                      storageClassName:
                        description: |-
                          StorageClassName gives each pod a volume claim of this class in place of an emptyDir, as for local SSD.
                          The claim asks for a quarter more than size, to leave room for compaction.
                        maxLength: 253
                        type: string
                    type: object
                  logLevel:
                    description: LogLevel is debug, info (the default), warn or error.
                    enum:
                    - debug
                    - info
                    - warn
                    - error
                    type: string
                  podTemplate:
                    description: |-
                      PodTemplate holds a pod's metadata and spec, which are merged over the operator's as `kubectl patch` would.
                      The worker's container is named "worker".
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  resources:
                    description: |-
                      Resources are the worker container's. By default it requests a little CPU, memory to fit state.memory,
                      and ephemeral storage to fit localStorage.
                    properties:
                      claims:
                        description: |-
                          Claims lists the names of resources, defined in spec.resourceClaims,
                          that are used by this container.

                          This field depends on the
                          DynamicResourceAllocation feature gate.

                          This field is immutable. It can only be set for containers.
                        items:
                          description: ResourceClaim references one entry in PodSpec.ResourceClaims.
                          properties:
                            name:
                              description: |-
                                Name must match the name of one entry in pod.spec.resourceClaims of
                                the Pod where this field is used. It makes that resource available
                                inside a container.
                              type: string
                            request:
                              description: |-
                                Request is the name chosen for a request in the referenced claim.
                                If empty, everything from the claim is made available, otherwise
                                only the result of this request.
                              type: string
                          required:
                          - name
                          type: object
                        type: array
                        x-kubernetes-list-map-keys:
                        - name
                        x-kubernetes-list-type: map
                      limits:
                        additionalProperties:
                          anyOf:
                          - type: integer
                          - type: string
                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE][-+]?[0-9]{1,2}))?$
                          x-kubernetes-int-or-string: true
                        description: |-
                          Limits describes the maximum amount of compute resources allowed.
                          More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/
                        type: object
                      requests:
                        additionalProperties:
                          anyOf:
                          - type: integer
                          - type: string
                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE][-+]?[0-9]{1,2}))?$
                          x-kubernetes-int-or-string: true
                        description: |-
                          Requests describes the minimum amount of compute resources required.
                          If Requests is omitted for a container, it defaults to Limits if that is explicitly specified,
                          otherwise to an implementation-defined value. Requests cannot exceed Limits.
                          More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/
                        type: object
                    type: object
                  serviceAccountName:
                    description: ServiceAccountName is the pods' identity, for IRSA
                      or workload identity. They get no Kubernetes API token.
                    maxLength: 253
                    type: string
                  slots:
                    description: Slots is the number of tasks per step in each pod.
                      About one per CPU is right. The default is 1.
                    format: int32
                    maximum: 256
                    minimum: 1
                    type: integer
                type: object
            type: object
            x-kubernetes-validations:
            - message: set exactly one of pipeline and image, or else sql
              rule: (has(self.sql)?1:0)+(has(self.pipeline)?1:0)+(has(self.image)?1:0)==1
            - message: args needs image
              rule: '!has(self.args) || has(self.image)'
            - message: parallelism times worker.slots may not exceed maxParallelism
              rule: 'self.parallelism * (has(self.worker) && has(self.worker.slots)
                ? self.worker.slots : 1) <= self.maxParallelism'
            - message: autoscale.max times worker.slots may not exceed maxParallelism
              rule: '!has(self.autoscale) || self.autoscale.max * (has(self.worker)
                && has(self.worker.slots) ? self.worker.slots : 1) <= self.maxParallelism'
          status:
            default:
              observedGeneration: -1
            description: Status is what the job is doing.
            properties:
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
              desiredParallelism:
                description: DesiredParallelism is the autoscaler's choice.
                format: int32
                type: integer
              lastCheckpoint:
                description: LastCheckpoint is the newest completed checkpoint. While
                  nothing else changes it lags by up to 15 seconds, or more among
                  hundreds of jobs.
                properties:
                  duration:
                    description: Duration is how long it took.
                    type: string
                  id:
                    description: ID rises with each checkpoint.
                    format: int64
                    type: integer
                  sizeBytes:
                    description: SizeBytes is the size of all its files.
                    format: int64
                    type: integer
                  time:
                    description: Time is when it was taken.
                    format: date-time
                    type: string
                  uploadedBytes:
                    description: UploadedBytes is the part of that which was new.
                    format: int64
                    type: integer
                required:
                - duration
                - id
                - sizeBytes
                - time
                - uploadedBytes
                type: object
              lastFailure:
                description: LastFailure is the latest failure, even if the job has
                  recovered since.
                properties:
                  message:
                    description: Message is its cause.
                    type: string
                  reason:
                    description: Reason classifies the failure.
                    type: string
                  time:
                    description: Time is when the operator saw it.
                    format: date-time
                    type: string
                required:
                - message
                - reason
                - time
                type: object
              lastRescale:
                description: LastRescale is the latest change of parallelism.
                properties:
                  from:
                    description: From is the number of pods before.
                    format: int32
                    type: integer
                  pauseMillis:
                    description: PauseMillis is the time from the stop of the old
                      sources until every new task had restored.
                    format: int64
                    type: integer
                  time:
                    description: Time is when the job ran again.
                    format: date-time
                    type: string
                  to:
                    description: To is the number of pods after.
                    format: int32
                    type: integer
                required:
                - from
                - pauseMillis
                - time
                - to
                type: object
              lastScheduleTime:
                description: LastScheduleTime is when a scheduled savepoint was last
                  due.
                format: date-time
                type: string
              ledger:
                description: Ledger is the operator's own memory of the job. Its form
                  may change with any release.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              location:
                description: Location is the job's folder in storage.
                type: string
              observedGeneration:
                description: ObservedGeneration is the generation of the spec that
                  this status describes.
                format: int64
                type: integer
              parallelism:
                description: Parallelism is the number of pods that the job last ran
                  on, and zero when it is suspended.
                format: int32
                type: integer
              phase:
                description: |-
                  Phase is Pending, Starting, Running, Rescaling, Upgrading, Recovering, Suspended, Finished or Failed.
                  It is Unknown while no operator serves the job.
                type: string
              records:
                description: Records counts what the job has done since it last started
                  or was rescaled. It lags as lastCheckpoint does, and stays when
                  the job has ended.
                properties:
                  bad:
                    description: Bad is how many could not be read or processed.
                    format: int64
                    type: integer
                  late:
                    description: Late is how many were behind the watermark.
                    format: int64
                    type: integer
                  read:
                    description: Read is how many the sources have read.
                    format: int64
                    type: integer
                  written:
                    description: Written is how many the sinks have taken in.
                    format: int64
                    type: integer
                required:
                - bad
                - late
                - read
                - written
                type: object
              restarts:
                description: Restarts counts the times that the job was started again
                  after a failure or the loss of a pod.
                format: int32
                type: integer
              selector:
                description: Selector is the label selector of the job's pods.
                type: string
              watermark:
                description: Watermark says which split holds event time back, while
                  one does. It lags as lastCheckpoint does.
                properties:
                  source:
                    description: Source is the name of its source.
                    type: string
                  split:
                    description: Split is a partition, a file or the like.
                    type: string
                  time:
                    description: Time is the source's watermark, once it has one.
                    format: date-time
                    type: string
                required:
                - source
                - split
                type: object
              workers:
                description: Workers names the pods that run the job. The first is
                  the lead.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: metadata.name may have at most 63 characters, because it becomes
            a label
          rule: self.metadata.name.size() <= 63
    served: true
    storage: true
    subresources:
      scale:
        labelSelectorPath: .status.selector
        specReplicasPath: .spec.parallelism
        statusReplicasPath: .status.parallelism
      status: {}
