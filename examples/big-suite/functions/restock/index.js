const catalog = JSON.parse(process.env.CATALOG);

module.exports = async () => {
  for (const { sku, stock } of catalog) {
    if (stock <= Number(process.env.LOW_STOCK)) console.log(`Reorder ${sku}: ${stock} left`);
  }
  return { status: 204 };
};
