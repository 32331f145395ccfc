import { labelOf } from "#functions/app-host.ts";
import type { Route } from "#functions/route.ts";

/**
 * The routes that each function has on a host of its own, by its label. They are its other routes, moved to `/`, so
 * that a host never opens a function, a method or a path that its owner had left closed.
 */
export function ownHostRoutes(routes: Route[]): Map<string, Route[]> {
  return Map.groupBy(routes.filter(({ isWeighted }) => !isWeighted).map(onOwnHost), ({ targets }) =>
    labelOf(targets[0]?.name ?? ""),
  );
}

function onOwnHost(route: Route): Route {
  const { path, isPrefix, keepsPrefix, routerPath } = route;
  // The function needs the whole of such a path, so it stays where it is.
  if (path.includes("{") || (isPrefix && keepsPrefix)) return route;
  const moved = (rest: string): string => (rest === "/" ? path : path.replace(/\/$/, "") + rest);
  return {
    ...route,
    path: "/",
    routerPath:
      routerPath && (({ raw, decoded }) => routerPath({ raw: moved(raw), decoded: moved(decoded) })),
  };
}
