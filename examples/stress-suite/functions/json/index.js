const MOST = 10_000;

module.exports = async ({ request }) => {
  const count = Number(request.query.items ?? 500);
  if (!Number.isInteger(count) || count < 1 || count > MOST) {
    return { status: 400, body: { error: `items must be a whole number from 1 to ${MOST}` } };
  }
  const items = Array.from({ length: count }, (_, id) => ({
    id,
    name: `item-${id}`,
    tags: [id % 2 === 0 ? "even" : "odd"],
  }));
  return { body: { count, items } };
};
