import { Search as SearchIcon, Upload } from "lucide-react";
import { type ComponentProps, type ReactNode, useId, useState } from "react";
import { formatSize } from "#web/i18n/format.ts";
import { t } from "#web/i18n/index.ts";

export function Form({
  onSubmit,
  ...rest
}: Omit<ComponentProps<"form">, "onSubmit"> & { onSubmit(): void }): ReactNode {
  return (
    <form
      {...rest}
      onSubmit={(event) => {
        event.preventDefault();
        // A dialog's form may be inside the page's.
        event.stopPropagation();
        onSubmit();
      }}
    />
  );
}

interface FieldProps {
  label: string;
  hint?: string;
  children(control: { id: string; "aria-describedby"?: string }): ReactNode;
}

export function Field({ label, hint, children }: FieldProps): ReactNode {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {children({ id, "aria-describedby": hint && `${id}-hint` })}
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

type TextProps<Tag extends "input" | "textarea"> = Omit<ComponentProps<Tag>, "onChange"> &
  Omit<FieldProps, "children"> & { onChange(text: string): void };

export function TextField({ label, hint, onChange, ...rest }: TextProps<"input">): ReactNode {
  return (
    <Field label={label} hint={hint}>
      {(control) => (
        <input
          autoComplete="off"
          autoCapitalize="off"
          spellCheck={false}
          {...control}
          {...rest}
          onChange={(event) => onChange(event.target.value)}
        />
      )}
    </Field>
  );
}

export function TextArea({ label, hint, onChange, ...rest }: TextProps<"textarea">): ReactNode {
  return (
    <Field label={label} hint={hint}>
      {(control) => (
        <textarea
          spellCheck={false}
          {...control}
          {...rest}
          onChange={(event) => onChange(event.target.value)}
        />
      )}
    </Field>
  );
}

export function Checkbox({
  label,
  checked,
  onChange,
}: {
  label: string;
  checked: boolean;
  onChange(checked: boolean): void;
}): ReactNode {
  return (
    <label className="check">
      <input type="checkbox" checked={checked} onChange={(event) => onChange(event.target.checked)} /> {label}
    </label>
  );
}

interface SelectProps extends Omit<FieldProps, "children"> {
  /** Labels by value. */
  options: Record<string, string>;
  value: string;
  onChange(value: string): void;
}

export function Select({ label, hint, options, value, onChange }: SelectProps): ReactNode {
  return (
    <Field label={label} hint={hint}>
      {(control) => (
        <select {...control} value={value} onChange={(event) => onChange(event.target.value)}>
          {Object.entries(options).map(([value, text]) => (
            <option key={value} value={value}>
              {text}
            </option>
          ))}
        </select>
      )}
    </Field>
  );
}

interface FileProps
  extends Omit<FieldProps, "children">,
    Pick<ComponentProps<"input">, "accept" | "required"> {
  /** One that was chosen before the field was shown. */
  earlier?: File;
  onChange(file: File | undefined): void;
}

/** The browser's own control is not drawn, since it speaks the browser's language and not the console's. */
export function FileField({ label, hint, earlier, onChange, ...rest }: FileProps): ReactNode {
  const [chosen, setChosen] = useState<File>();
  const file = chosen ?? earlier;
  const choose = (file: File | undefined): void => {
    setChosen(file);
    onChange(file);
  };
  return (
    <Field label={label} hint={hint}>
      {(control) => (
        <div className="file-field">
          <input
            {...control}
            {...rest}
            type="file"
            title=""
            onChange={(event) => choose(event.target.files?.[0])}
          />
          <Upload />
          {file ? `${file.name}, ${formatSize(file.size)}` : t("Choose a file, or drop it here")}
        </div>
      )}
    </Field>
  );
}

export function ZipField({ onChange }: Pick<FileProps, "onChange">): ReactNode {
  return (
    <FileField
      label={t("Zip archive")}
      hint={t("The handler is detected, and dependencies are installed by the build.")}
      accept=".zip,application/zip"
      required
      onChange={onChange}
    />
  );
}

export function Search({
  label,
  value,
  onChange,
}: {
  label: string;
  value: string;
  onChange(text: string): void;
}): ReactNode {
  return (
    <span className="search">
      <SearchIcon />
      <input
        type="search"
        aria-label={label}
        placeholder={label}
        value={value}
        onChange={(event) => onChange(event.target.value)}
      />
    </span>
  );
}
