const { createHmac, randomUUID } = require("node:crypto");

const catalog = JSON.parse(process.env.CATALOG);
const rates = new Map(Object.entries(JSON.parse(process.env.SHIPPING_RATES)));

const refuse = (error) => ({ status: 422, body: { error } });

/** The receipt carries the order, so the shop needs no database. */
function receiptFor(order) {
  const payload = Buffer.from(JSON.stringify(order)).toString("base64url");
  return `${payload}.${createHmac("sha256", process.env.SIGNING_KEY).update(payload).digest("hex")}`;
}

module.exports = async ({ request }) => {
  const { sku, quantity = 1, country } = request.body ?? {};
  const product = catalog.find((product) => product.sku === sku);
  if (!product) return refuse("sku must name a product.");
  if (!Number.isInteger(quantity) || quantity < 1 || quantity > product.stock) {
    return refuse(`quantity must be from 1 to ${product.stock}.`);
  }
  if (!rates.has(country)) return refuse(`country must be one of ${[...rates.keys()].join(", ")}.`);

  const order = { id: randomUUID(), sku, quantity, total: product.price * quantity + rates.get(country) };
  return { status: 201, body: { order, receipt: receiptFor(order) } };
};
