/** Caches a result per object. Use it only for objects that are never mutated, such as an informer's. */
export function memoize<From extends object, To>(derive: (object: From) => To): (object: From) => To {
  const answers = new WeakMap<From, To>();
  return (object) => answers.getOrInsertComputed(object, derive);
}
