# Generated from src/controller/objects.ts by `npm run generate:crds`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: triggers.sless.io
spec:
  group: sless.io
  scope: Namespaced
  names:
    kind: Trigger
    plural: triggers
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
                type:
                  type: string
                  enum:
                    - http
                    - cron
                    - queue
                functionRef:
                  description: Any function in the same namespace.
                  type: string
                schedule:
                  type: string
                queue:
                  type: string
                maxRetries:
                  description: "Of a message, before it goes to the dead-letter queue."
                  minimum: 0
                  maximum: 2147483647
                  type: integer
                enabled:
                  default: true
                  type: boolean
              required:
                - type
                - functionRef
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
                active:
                  type: boolean
                url:
                  type: string
                lastScheduleTime:
                  type: string
              required:
                - active
          required:
            - spec
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Type
          type: string
          jsonPath: .spec.type
        - name: Function
          type: string
          jsonPath: .spec.functionRef
        - name: Active
          type: boolean
          jsonPath: .status.active
        - name: Last Schedule
          type: date
          jsonPath: .status.lastScheduleTime
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
