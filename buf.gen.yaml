version: v2
clean: true
inputs:
  - directory: src/terraform-plugin/protocol
plugins:
  - local: protoc-gen-es
    out: src/terraform-plugin/gen
    opt: target=ts
