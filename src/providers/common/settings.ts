// A function's settings as attributes, made from their table.

import { defaultPolicy, policyFields, type RolloutPolicy } from "#functions/rollout-policy.ts";
import {
  byName,
  LONGEST_FUNCTION_NAME,
  type NamedSettings,
  type Setting,
  type SettingKey,
  type Settings,
  validateText,
} from "#functions/settings.ts";
import type { StyleSetting } from "#languages/handler-styles.ts";
import { validateHandlerStyle } from "#languages/validate-style.ts";
import type { Attribute } from "#terraform-plugin/index.ts";
import * as tf from "#terraform-plugin/index.ts";
import { between, dnsLabel } from "./validators.ts";

type Attributes<Keys extends SettingKey> = {
  [Name in keyof NamedSettings<Keys>]: Attribute<
    NamedSettings<Keys>[Name],
    NamedSettings<Keys>[Name] | tf.Unknown
  >;
};

/** A door may have defaults of its own. */
export function settingAttributes<K extends SettingKey>(
  keys: readonly K[],
  defaults: Partial<Settings> = {},
): Attributes<K> {
  return byName(keys, (setting, key) =>
    attributeOf({ ...setting, default: defaults[key] ?? setting.default } as Setting),
  ) as Attributes<K>;
}

function policyOptions<K extends keyof RolloutPolicy>(
  name: K,
): tf.Options<RolloutPolicy[K]> & { default: RolloutPolicy[K] } {
  const validate = (value: RolloutPolicy[K]): string | undefined => {
    const cause = policyFields[name].validate(value);
    return cause && `It ${cause}.`;
  };
  return { default: defaultPolicy[name], validate };
}

const policyAttributes = {
  steps: tf.list(policyFields.steps.description, tf.element.integer(), policyOptions("steps")),
  interval: tf.string(policyFields.interval.description, policyOptions("interval")),
  max_error_percent: tf.number(
    policyFields.max_error_percent.description,
    policyOptions("max_error_percent") as never,
  ),
  min_calls: tf.integer(policyFields.min_calls.description, policyOptions("min_calls")),
};

function attributeOf(setting: Setting): unknown {
  const { description } = setting;
  switch (setting.type) {
    case "integer":
      return tf.integer(description, {
        default: setting.default,
        validate: between(setting.min, setting.max),
      });
    case "boolean":
      return tf.bool(description, { default: setting.default });
    case "functions":
      return tf.list(description, tf.element.string({ validate: dnsLabel(LONGEST_FUNCTION_NAME) }), {
        keepsEmpty: true,
      });
    case "rollout":
      return tf.object(description, policyAttributes);
    case "choice":
      return tf.choice(description, setting.choices, { default: setting.default });
    case "text": {
      const validate = (text: string): string | undefined => {
        const cause = validateText(setting, text);
        return cause?.startsWith("must") ? `It ${cause}.` : cause;
      };
      return tf.string(description, { keepsEmpty: setting.keepsEmpty, validate });
    }
  }
}

export const appUrl = tf.string(
  "The URL of the function's own host, which serves it at `/`. It is null if the function has no route, or the platform has no apps domain.",
  { computed: true, stable: true },
);

export const detectedHandlerStyle = tf.string("The handler style that is used to call the deployed code.", {
  computed: true,
});

export function validateStyle(
  language: Parameters<typeof validateHandlerStyle>[0],
  style: StyleSetting | tf.Unknown,
  report: tf.Report,
): void {
  const complaint = tf.isKnown(style) && validateHandlerStyle(language, style);
  if (complaint) report.error("Invalid value for handler_style", `${complaint}.`, "handler_style");
}
