const catalog = JSON.parse(process.env.CATALOG);

module.exports = async ({ request }) => {
  const product = catalog.find(({ sku }) => sku === request.get("X-Fission-Params-sku"));
  if (!product) return { status: 404, body: { error: "There is no such product." } };
  const { stock, ...details } = product;
  return { body: { ...details, available: stock > 0 } };
};
