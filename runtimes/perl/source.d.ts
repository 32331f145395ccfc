declare module "*.pl" {
  const source: string;
  export default source;
}
