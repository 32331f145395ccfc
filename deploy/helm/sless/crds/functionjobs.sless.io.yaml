# Generated from src/controller/objects.ts by `npm run generate:crds`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: functionjobs.sless.io
spec:
  group: sless.io
  scope: Namespaced
  names:
    kind: FunctionJob
    plural: functionjobs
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
                attempt:
                  description: Raise it to try again after a deploy has failed.
                  minimum: -2147483648
                  maximum: 2147483647
                  type: integer
                functionRef:
                  description: "Any function to run, in place of a resourceSpec."
                  type: string
                program:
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
                      description: "The handler, such as `main.handler`. By default it is detected."
                      type: string
                    handlerStyle:
                      description: "How sless calls the code. `auto` detects the style from the code's exports, and then from the handler's name and parameters."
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
                      description: "A shell command that runs after the dependencies are installed. It applies to Node and Python, and to servers in Go, PHP and Ruby. For Node the default is `npm run build`, if the entry file or a server needs it. Set it to `\"\"` to run nothing."
                      type: string
                    startCommand:
                      description: "A shell command that starts an HTTP server, to use instead of a handler. It runs in the code's folder, and the server must listen on `$PORT`."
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
                      description: "The name of another function, which gets a report whenever a queue message, async call, job, scheduled call or rollout of this function fails for good. It needs a sless server."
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
                  required:
                    - runtime
                eventJson:
                  default: "{}"
                  type: string
                timeoutSec:
                  default: 30
                  minimum: 1
                  maximum: 2147483647
                  type: integer
                runId:
                  description: 0 skips the job. Each higher number runs it once more.
                  default: 0
                  minimum: 0
                  maximum: 9007199254740991
                  type: integer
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
                    - Skipped
                    - Running
                    - Succeeded
                    - Failed
                runId:
                  description: Of the last run that was started. It is never started again.
                  minimum: -9007199254740991
                  maximum: 9007199254740991
                  type: integer
                jobName:
                  type: string
                startTime:
                  type: string
                completionTime:
                  type: string
                outcome:
                  description: Of that run.
                  type: object
                  properties:
                    succeeded:
                      type: boolean
                    message:
                      type: string
                  required:
                    - succeeded
                    - message
              required:
                - phase
          required:
            - spec
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Run
          type: integer
          jsonPath: .spec.runId
        - name: Phase
          type: string
          jsonPath: .status.phase
        - name: Completed
          type: date
          jsonPath: .status.completionTime
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
