declare module "*.go" {
  const source: string;
  export default source;
}
