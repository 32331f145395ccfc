import { Component, type ReactNode } from "react";
import { t } from "#web/i18n/index.ts";
import { Button } from "#web/ui/button.tsx";
import { Failure } from "#web/ui/notice.tsx";

/** In place of a blank page, such as when the server was upgraded and the editor's script has another name. */
export class CrashBoundary extends Component<{ children: ReactNode }, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error): { error: Error } {
    return { error };
  }

  override render(): ReactNode {
    if (!this.state.error) return this.props.children;
    return (
      <main className="sign-in">
        <Failure title={t("The page could not be shown")} error={this.state.error} />
        <Button onClick={() => location.reload()}>{t("Reload")}</Button>
      </main>
    );
  }
}
