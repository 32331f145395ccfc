import { QueryClientProvider } from "@tanstack/react-query";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { returnFromProvider } from "./api/provider-sign-in.ts";
import { queryClient } from "./api/queries.ts";
import { acceptSignInLinks, identity } from "./api/session.ts";
import { App } from "./app.tsx";
import { locale } from "./i18n/index.ts";
import { CrashBoundary } from "./shell/crash.tsx";
import { startRouter } from "./shell/router.ts";
import { applyTheme } from "./shell/theme.ts";
import { clearToasts } from "./shell/toast.tsx";

document.documentElement.lang = locale;
applyTheme();
// Nothing of one tenant's is shown to the next.
identity.subscribe(() => {
  queryClient.clear();
  clearToasts();
});
acceptSignInLinks();
returnFromProvider();
startRouter();

createRoot(document.getElementById("root") ?? document.body).render(
  <StrictMode>
    <QueryClientProvider client={queryClient}>
      <CrashBoundary>
        <App />
      </CrashBoundary>
    </QueryClientProvider>
  </StrictMode>,
);
