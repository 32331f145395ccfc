export interface Order {
  id: string;
  items: { price_cents: number; quantity: number }[];
}

export function parseOrder(message: unknown): Order {
  const { id, items } = Object(message);
  if (typeof id !== "string" || !Array.isArray(items)) {
    throw new Error("An order needs an id and a list of items.");
  }
  if (!items.every((item) => isCount(item?.price_cents) && isCount(item?.quantity))) {
    throw new Error("Each item needs price_cents and quantity, as whole numbers.");
  }
  return { id, items };
}

function isCount(value: unknown): boolean {
  return Number.isSafeInteger(value) && Number(value) >= 0;
}

export function totalCents({ items }: Order): number {
  return items.reduce((sum, item) => sum + item.price_cents * item.quantity, 0);
}
