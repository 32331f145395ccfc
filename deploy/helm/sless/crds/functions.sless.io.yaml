# Generated from src/controller/objects.ts by `npm run generate:crds`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: functions.sless.io
spec:
  group: sless.io
  scope: Namespaced
  names:
    kind: Function
    plural: functions
    categories:
      - sless
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            metadata:
              type: object
              properties:
                name:
                  type: string
                  maxLength: 50
                  pattern: "^[a-z0-9]([a-z0-9-]*[a-z0-9])?$"
            spec:
              type: object
              properties:
                runtime:
                  type: string
                  enum:
                    - nodejs
                    - nodejs20
                    - nodejs22
                    - python
                    - python3.11
                    - go
                    - php
                    - ruby
                    - perl
                entrypoint:
                  description: "The handler, such as `main.handler`. It is detected unless given."
                  type: string
                handlerStyle:
                  description: "How the code is called. `auto` goes by what it exports, then by the function's name and parameters."
                  type: string
                  enum:
                    - auto
                    - fission
                    - event
                    - http
                    - fetch
                    - wsgi
                    - asgi
                    - lambda
                    - yandex
                buildCommand:
                  description: "Runs after dependencies are installed, for Node, Python, and servers in Go, PHP and Ruby. For Node it is `npm run build` unless given, where the entry file or a server needs that. `\"\"` runs nothing."
                  type: string
                startCommand:
                  description: "Starts any HTTP server, in the code's folder and with `$PORT` set, in place of a handler."
                  type: string
                memoryMb:
                  default: 128
                  minimum: 32
                  maximum: 2147483647
                  type: integer
                timeoutSec:
                  default: 30
                  minimum: 1
                  maximum: 2147483647
                  type: integer
                onFailure:
                  description: "Another function, which is called with each message, async call, job, scheduled call or rollout of this one that fails for good. Only on a platform."
                  type: string
                archive:
                  type: object
                  properties:
                    key:
                      description: "Where the zip is, among the installation's uploads."
                      type: string
                    hash:
                      description: "Of its paths, contents and executable bits."
                      type: string
                    files:
                      description: "A digest of each file, for plans."
                      type: object
                      additionalProperties:
                        type: string
                  required:
                    - key
                    - hash
                buildTimeoutSec:
                  default: 300
                  minimum: 1
                  maximum: 2147483647
                  type: integer
                env:
                  type: object
                  additionalProperties:
                    type: string
                secretEnv:
                  description: An immutable Secret whose keys become variables.
                  type: object
                  properties:
                    secretName:
                      type: string
                    names:
                      type: array
                      items:
                        type: string
                  required:
                    - secretName
                    - names
                buildEnv:
                  description: "The same, for variables that only the build sees."
                  type: object
                  properties:
                    secretName:
                      type: string
                    names:
                      type: array
                      items:
                        type: string
                  required:
                    - secretName
                    - names
                minScale:
                  description: Instances that are always running. With 0 it sleeps when idle.
                  minimum: 0
                  maximum: 2147483647
                  type: integer
                maxConcurrency:
                  description: "The calls that one instance takes at once. Unless given, what its runtime can: 1 for a PHP, Ruby or Perl handler."
                  minimum: 1
                  maximum: 1000
                  type: integer
                idleTimeoutSec:
                  description: "Seconds without a call after which it sleeps. Unless given, 120 or what the installation sets."
                  minimum: 5
                  maximum: 86400
                  type: integer
                private:
                  description: "Whether callers need the owner's token or a key. Only on a platform."
                  type: boolean
                schedule:
                  description: "When to call it, as a cron expression. In UTC, unless it starts with `CRON_TZ=<zone>`."
                  type: string
                ttlSec:
                  description: "Seconds, from when it is set, until the function is removed. Only on a platform."
                  minimum: 1
                  maximum: 315360000
                  type: integer
                canInvoke:
                  description: "The functions that it may call, private ones too. Once this is set, even to none, it may also publish to the tenant's queues. Only on a platform."
                  type: array
                  items:
                    type: string
                rollout:
                  description: "Gives a new version its calls in steps, and takes it back if too many of them fail. Only on a platform."
                  type: object
                  properties:
                    steps:
                      description: "The percentages of calls that new code takes, one after another, before it takes all."
                      default:
                        - 10
                        - 50
                      type: array
                      items:
                        minimum: -9007199254740991
                        maximum: 9007199254740991
                        type: integer
                    interval:
                      description: How long each step lasts.
                      default: 1m
                      type: string
                    max_error_percent:
                      description: The new code is taken back if more of its calls than this fail in a step.
                      default: 5
                      type: number
                    min_calls:
                      description: It is also taken back if it has had fewer calls than this by the end of the last step.
                      default: 0
                      minimum: -9007199254740991
                      maximum: 9007199254740991
                      type: integer
                async:
                  description: Whether its URL stores the request and answers 202 with an id. The call is made afterwards. Only on a platform.
                  type: boolean
                maxRetries:
                  description: How many times an async call that has failed is made again.
                  minimum: 0
                  maximum: 1000
                  type: integer
                route:
                  description: "The path at which it answers. With `/*` at its end it takes all paths below it too."
                  type: string
                methods:
                  description: Of the route; all unless given.
                  type: array
                  items:
                    type: string
                    enum:
                      - GET
                      - HEAD
                      - POST
                      - PUT
                      - PATCH
                      - DELETE
                      - CONNECT
                      - OPTIONS
                      - TRACE
                      - "*"
                rollbackTo:
                  description: "While it is set, the kept version with this number serves."
                  minimum: 1
                  maximum: 2147483647
                  type: integer
                attempt:
                  description: Raise it to try again after a deploy has failed.
                  minimum: -2147483648
                  maximum: 2147483647
                  type: integer
                replicas:
                  description: The most that run at once; 0 switches it off.
                  default: 1
                  minimum: 0
                  maximum: 2147483647
                  type: integer
              required:
                - runtime
            status:
              type: object
              properties:
                conditions:
                  description: "`Ready`, for `kubectl wait`."
                  type: array
                  items:
                    type: object
                    properties:
                      type:
                        type: string
                      status:
                        type: string
                        enum:
                          - "True"
                          - "False"
                      reason:
                        type: string
                      message:
                        type: string
                      observedGeneration:
                        minimum: -9007199254740991
                        maximum: 9007199254740991
                        type: integer
                      lastTransitionTime:
                        type: string
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
                observedGeneration:
                  minimum: -9007199254740991
                  maximum: 9007199254740991
                  type: integer
                message:
                  type: string
                handlerStyle:
                  description: The style in which the deployed code is called.
                  type: string
                  enum:
                    - fission
                    - event
                    - http
                    - fetch
                    - wsgi
                    - asgi
                    - lambda
                    - yandex
                warnings:
                  description: From the build and the loading of the deployed code.
                  type: array
                  items:
                    type: string
                phase:
                  type: string
                  enum:
                    - Pending
                    - Building
                    - Ready
                    - Failed
                image:
                  description: "Of the version that is serving, which a failed deploy leaves alone."
                  type: string
                lastBuiltAt:
                  type: string
                version:
                  description: The number of the version that is serving.
                  minimum: -9007199254740991
                  maximum: 9007199254740991
                  type: integer
                rollout:
                  description: Of the rollout that this spec began.
                  type: object
                  properties:
                    version:
                      minimum: -9007199254740991
                      maximum: 9007199254740991
                      type: integer
                    state:
                      type: string
                      enum:
                        - running
                        - succeeded
                        - undone
                    percent:
                      description: "Of the calls, now."
                      minimum: -9007199254740991
                      maximum: 9007199254740991
                      type: integer
                    calls:
                      description: Those of its steps that have ended.
                      minimum: -9007199254740991
                      maximum: 9007199254740991
                      type: integer
                    errors:
                      minimum: -9007199254740991
                      maximum: 9007199254740991
                      type: integer
                    message:
                      description: "How far it is, or why it was undone."
                      type: string
                  required:
                    - version
                    - state
                    - percent
                    - calls
                    - errors
                    - message
                replacedEdition:
                  description: Marks the last change through another door that this spec replaces.
                  type: string
                url:
                  type: string
              required:
                - phase
          required:
            - spec
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Runtime
          type: string
          jsonPath: .spec.runtime
        - name: Replicas
          type: integer
          jsonPath: .spec.replicas
        - name: Phase
          type: string
          jsonPath: .status.phase
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
