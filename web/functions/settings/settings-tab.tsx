import type { ReactNode } from "react";
import type { FunctionDetail } from "#web/api/types.ts";
import { AccessSection } from "./access-section.tsx";
import { CalleesSection } from "./callees-section.tsx";
import { FailuresSection } from "./failures-section.tsx";
import { HandlerSection } from "./handler-section.tsx";
import { LifetimeSection } from "./lifetime-section.tsx";
import { RolloutSection } from "./rollout-section.tsx";
import { RuntimeSection } from "./runtime-section.tsx";

export function SettingsTab({ fn }: { fn: FunctionDetail }): ReactNode {
  return (
    <>
      <AccessSection fn={fn} />
      <RuntimeSection fn={fn} />
      <HandlerSection fn={fn} />
      {fn.kind === "simple" && (
        <>
          <FailuresSection fn={fn} />
          <CalleesSection fn={fn} />
          {!fn.read_only && <RolloutSection fn={fn} />}
        </>
      )}
      <LifetimeSection fn={fn} />
    </>
  );
}
