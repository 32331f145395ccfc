import type { ReactNode } from "react";
import type { FunctionDetail } from "#web/api/types.ts";
import { formatShare } from "#web/i18n/format.ts";
import { t } from "#web/i18n/index.ts";
import { useFormDraft } from "#web/shell/form-draft.ts";
import { Checkbox, TextField } from "#web/ui/form.tsx";
import { Facts, Section } from "#web/ui/section.tsx";
import { Edit, type EditorProps, SettingsDialog } from "./editing.tsx";

type Policy = NonNullable<FunctionDetail["rollout"]>;

const SUGGESTED: Policy = { steps: [10, 50], interval: "1m", max_error_percent: 5, min_calls: 0 };

export function RolloutSection({ fn }: { fn: FunctionDetail }): ReactNode {
  return (
    <Section
      title={t("Gradual rollout")}
      action={<Edit fn={fn} label={t("Edit rollout")} draft="settings rollout" dialog={RolloutDialog} />}
    >
      <Facts
        facts={
          fn.rollout ? factsOf(fn.rollout) : [[t("Not used"), t("A new version takes all calls at once.")]]
        }
      />
    </Section>
  );
}

function factsOf({ steps, interval, max_error_percent, min_calls }: Policy): [string, ReactNode][] {
  return [
    [
      t("Share of calls, step by step"),
      [...new Set([...steps, 100])].map((step) => formatShare(step, 100)).join(" → "),
    ],
    [t("Time per step"), interval],
    [t("Errors allowed, %"), max_error_percent],
    [t("Fewest calls"), min_calls],
  ];
}

function RolloutDialog(props: EditorProps): ReactNode {
  const { rollout } = props.fn;
  const policy = rollout ?? SUGGESTED;
  const { values, changed, set } = useFormDraft(props.draftKey, {
    isOn: rollout !== null,
    steps: policy.steps.join(", "),
    interval: policy.interval,
    errors: String(policy.max_error_percent),
    calls: String(policy.min_calls),
  });
  const wanted: Policy = {
    steps: (values.steps.match(/\d+/g) ?? []).map(Number),
    interval: values.interval.trim(),
    max_error_percent: Number(values.errors),
    min_calls: Number(values.calls),
  };
  const changes = Object.keys(changed).length > 0 ? { rollout: values.isOn ? wanted : null } : {};
  const stepsRule = t("Rising whole percentages, such as 10, 50. After the last, it takes all calls.");
  return (
    <SettingsDialog {...props} changes={changes}>
      <Checkbox
        label={t("Give a new version its calls in steps")}
        checked={values.isOn}
        onChange={(isOn) => set({ isOn })}
      />
      {values.isOn && (
        <div className="pairs aligned">
          <TextField
            label={t("Steps, %")}
            hint={stepsRule}
            title={stepsRule}
            required
            pattern="[\d\s,]*\d[\d\s,]*"
            value={values.steps}
            onChange={(steps) => set({ steps })}
          />
          <TextField
            label={t("Time per step")}
            hint={t("From 1s to 1h, such as 30s or 5m.")}
            required
            value={values.interval}
            onChange={(interval) => set({ interval })}
          />
          <TextField
            label={t("Errors allowed, %")}
            hint={t("The version is taken back if more of its calls fail in a step.")}
            type="number"
            required
            min={0}
            max={100}
            step="any"
            value={values.errors}
            onChange={(errors) => set({ errors })}
          />
          <TextField
            label={t("Fewest calls")}
            hint={t("The version is taken back if it has had fewer by the end.")}
            type="number"
            required
            min={0}
            value={values.calls}
            onChange={(calls) => set({ calls })}
          />
        </div>
      )}
    </SettingsDialog>
  );
}
