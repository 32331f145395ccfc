// The one way to run anything that a user asks for.
import { useMutation } from "@tanstack/react-query";
import { useEffect, useRef } from "react";
import { currentPath } from "#web/shell/router.ts";
import { announce, announceFailure, withdrawAnnouncement } from "#web/shell/toast.tsx";
import { refreshUnlessAway } from "./queries.ts";
import { identity } from "./session.ts";

export interface ActionOptions<Result, Input> {
  /** Runs even if the user has gone elsewhere, unlike `onDone`. */
  onSuccess?(result: Result, input: Input): unknown;
  /** Runs only if the user is still there, so it is the place to close a dialog or to navigate. */
  onDone?(result: Result, input: Input): unknown;
  announce?: string | ((result: Result) => string | undefined);
  /** Nothing on the page needs reading again afterwards. */
  changesNothing?: boolean;
}

export interface Action<Result, Input = void> {
  /** Does nothing new while an earlier run is pending. It resolves when the run has ended, however that was. */
  run(input: Input): Promise<void>;
  /** Lasts until the page shows the outcome. */
  isPending: boolean;
  error: Error | null;
  data: Result | undefined;
  reset(): void;
}

export function useAction<Result, Input = void>(
  perform: (input: Input) => Promise<Result>,
  options: ActionOptions<Result, Input> = {},
): Action<Result, Input> {
  // State would come too late for the second click of a double click.
  const running = useRef<Promise<void>>(undefined);
  const isMounted = useIsMounted();

  const refresh = (): unknown => options.changesNothing || refreshUnlessAway();

  async function mutationFn(input: Input): Promise<Result> {
    const [path, whose] = [currentPath(), identity.get()];
    // "Deployed" must not stand beside the failure of the next deploy.
    withdrawAnnouncement();
    try {
      const result = await perform(input).finally(refresh);
      options.onSuccess?.(result, input);
      if (identity.get() !== whose) return result;
      announce(announcementOf(result, options));
      if (isMounted() || currentPath() === path) options.onDone?.(result, input);
      return result;
    } catch (error) {
      // The place that would have shown it has gone.
      if (!isMounted() && identity.get() === whose) announceFailure(error as Error);
      throw error;
    }
  }

  const { mutateAsync, isPending, error, data, reset } = useMutation({ mutationFn });
  const end = (): void => {
    running.current = undefined;
  };
  const run = (input: Input): Promise<void> => {
    running.current ??= mutateAsync(input).then(end, end);
    return running.current;
  };
  return { run, isPending, error, data, reset };
}

function announcementOf<Result>(result: Result, { announce }: ActionOptions<Result, never>): string {
  return (typeof announce === "function" ? announce(result) : announce) ?? "";
}

function useIsMounted(): () => boolean {
  const isMounted = useRef(false);
  useEffect(() => {
    isMounted.current = true;
    return () => {
      isMounted.current = false;
    };
  }, []);
  return () => isMounted.current;
}
