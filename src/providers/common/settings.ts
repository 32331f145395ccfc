// A function's settings as attributes, made from their table.

import {
  byName,
  type NamedSettings,
  type Setting,
  type SettingKey,
  type Settings,
  validateText,
} from "#functions/settings.ts";
import { type StyleSetting, validateHandlerStyle } from "#languages/handler-styles.ts";
import type { Attribute } from "#terraform-plugin/index.ts";
import * as tf from "#terraform-plugin/index.ts";
import { between } from "./validators.ts";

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
  "The function's own host, where it answers at `/`. Null without a route, and where the platform has no apps domain.",
  { computed: true, stable: true },
);

export const detectedHandlerStyle = tf.string("The style in which the deployed code is called.", {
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
