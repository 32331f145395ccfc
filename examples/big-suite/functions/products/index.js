const catalog = JSON.parse(process.env.CATALOG);

module.exports = async ({ request }) => {
  const search = String(request.query.q ?? "").toLowerCase();
  const found = catalog.filter(({ name }) => name.toLowerCase().includes(search));
  return { body: found.map(({ sku, name, price }) => ({ sku, name, price })) };
};
