/** A function of the user's, with the object that it was exported on. */
export class UserFunction {
  constructor(
    readonly code: (...parameters: unknown[]) => unknown,
    readonly holder?: unknown,
  ) {}

  call(...parameters: unknown[]): unknown {
    return Reflect.apply(this.code, this.holder, parameters);
  }
}

export function isFunction(value: unknown): value is UserFunction["code"] {
  return typeof value === "function";
}

export function propertyOf(holder: unknown, name: string): unknown {
  return Object(holder)[name];
}

export function hasMethods(holder: unknown, ...names: string[]): boolean {
  return names.every((name) => isFunction(propertyOf(holder, name)));
}

/** What a handler with a callback returns is otherwise an accident, such as a timer. */
export function isPlainData(value: unknown): boolean {
  return typeof value === "string" || Array.isArray(value) || value?.constructor === Object;
}
