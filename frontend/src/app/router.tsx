/** Maps each address to a feature's view, which is loaded when it is first needed. */

import { ModalsProvider } from "@mantine/modals";
import {
  type AnyRoute,
  createRootRoute,
  createRoute,
  createRouter,
  lazyRouteComponent,
  Outlet,
  redirect,
} from "@tanstack/react-router";
import type { FunctionComponent } from "react";
import { getToken } from "@/api/token";
import type { QueryParams } from "@/ui/queryParams";
import { Crashed, NotFound } from "./Fallbacks";
import { Home, OrgLayout } from "./OrgLayout";
import { UserLayout } from "./UserLayout";

const root = createRootRoute({
  validateSearch: (search) => search as QueryParams,
  component: () => (
    <ModalsProvider>
      <Outlet />
    </ModalsProvider>
  ),
});

const user = createRoute({
  getParentRoute: () => root,
  id: "user",
  component: UserLayout,
  beforeLoad({ location }) {
    const next = location.href === "/" ? undefined : location.href;
    if (!getToken()) throw redirect({ to: "/login", search: { next } });
  },
});

const org = createRoute({ getParentRoute: () => user, path: "/orgs/$slug", component: OrgLayout });

function view<Parent extends AnyRoute, const Path extends string>(
  parent: Parent,
  path: Path,
  load: () => Promise<{ default: FunctionComponent }>,
) {
  return createRoute({ getParentRoute: () => parent, path, component: lazyRouteComponent(load) });
}

// A new first segment also goes into the api's `web_ui.py`, and into the chart's Ingress.
const routeTree = root.addChildren([
  view(root, "/login", () => import("@/features/auth/Login")),
  view(root, "/forgot-password", () => import("@/features/auth/ForgotPassword")),
  view(root, "/reset-password", () => import("@/features/auth/ResetPassword")),
  view(root, "/verify", () => import("@/features/auth/Verify")),
  view(root, "/join/$token", () => import("@/features/auth/Join")),
  view(root, "/explore/$slug", () => import("@/features/gallery/Gallery")),
  view(root, "/explore/$slug/$collection", () => import("@/features/gallery/PublicCollection")),
  user.addChildren([
    createRoute({ getParentRoute: () => user, path: "/", component: Home }),
    view(user, "/invite/accept/$token", () => import("@/features/auth/AcceptInvite")),
    view(user, "/account", () => import("@/features/auth/Account")),
    view(user, "/admin", () => import("@/features/admin/Admin")),
    org.addChildren([
      view(org, "/", () => import("@/features/dashboard/Dashboard")),
      view(org, "/workflows", () => import("@/features/workflows/Workflows")),
      view(org, "/workflows/new", () => import("@/features/workflows/NewWorkflow")),
      view(org, "/workflows/$id", () => import("@/features/workflows/Workflow")),
      view(org, "/workflows/$id/edit", () => import("@/features/workflows/EditWorkflow")),
      view(org, "/profiles", () => import("@/features/profiles/Profiles")),
      view(org, "/profiles/browser/$browserId", () => import("@/features/profiles/ProfileBrowser")),
      view(org, "/items", () => import("@/features/items/Items")),
      view(org, "/items/$id", () => import("@/features/items/Item")),
      view(org, "/items/$id/history", () => import("@/features/items/changes/History")),
      view(org, "/items/$id/review/$runId", () => import("@/features/items/qa/Review")),
      view(org, "/search", () => import("@/features/search/Search")),
      view(org, "/scrape", () => import("@/features/scrape/Scrape")),
      view(org, "/collections", () => import("@/features/collections/Collections")),
      view(org, "/collections/$id", () => import("@/features/collections/Collection")),
      view(org, "/settings", () => import("@/features/settings/Settings")),
    ]),
  ]),
]);

export const router = createRouter({
  routeTree,
  defaultPreload: "intent",
  defaultErrorComponent: Crashed,
  defaultNotFoundComponent: NotFound,
  scrollRestoration: true,
  // Values stay text. The default would read a search for `1e3` as a number.
  parseSearch: (query) => Object.fromEntries(new URLSearchParams(query)),
  stringifySearch(search) {
    const query = new URLSearchParams(Object.entries(search).filter(([, value]) => value));
    return query.size ? `?${query}` : "";
  },
});

declare module "@tanstack/react-router" {
  interface Register {
    router: typeof router;
  }
}
