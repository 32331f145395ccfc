version: v2
clean: true
inputs:
  - directory: src/terraform/protocol
plugins:
  - local: protoc-gen-es
    out: src/terraform/gen
    opt: target=ts
