# Generated from src/controller/objects.ts by `npm run generate:crds`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: services.sless.io
spec:
  group: sless.io
  scope: Namespaced
  names:
    kind: Service
    plural: services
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
                entrypoint:
                  description: "`file.function`; `handler.handle`, or else detected, unless given."
                  type: string
                handlerStyle:
                  description: How the code is called; detected unless given.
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
                buildCommand:
                  description: Runs after dependencies are installed. Empty runs nothing.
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
        - name: URL
          type: string
          jsonPath: .status.url
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
