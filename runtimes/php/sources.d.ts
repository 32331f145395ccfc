declare module "*.php" {
  const source: string;
  export default source;
}
