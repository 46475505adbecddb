/** Tells a view who is logged in, which organisation is open, and what they may do. */

import { createContext, useContext } from "react";
import { api, type Schemas } from "@/api/client";
import { forgetLogin } from "@/api/token";

export const ROLES = { viewer: 10, crawler: 20, admin: 40 } as const;

export type OrgSession = {
  oid: string;
  slug: string;
  org: Schemas["OrgOut"];
  /** May start and steer crawls, and edit what the organisation holds. */
  isCrawler: boolean;
  isAdmin: boolean;
  /** A crawler, in an organisation that is not read-only. */
  mayAdd: boolean;
};

export const UserContext = createContext<Schemas["UserOut"] | null>(null);
export const OrgContext = createContext<OrgSession | null>(null);

export const useUser = () => useContext(UserContext) as Schemas["UserOut"];
export const useOrg = () => useContext(OrgContext) as OrgSession;

/** Gives a function that logs out. If the server cannot end the login, the error is shown. */
export function useLogOut(comeBackTo?: string) {
  const logOut = api.useMutation("post", "/api/auth/jwt/logout", {
    meta: { skipsRefresh: true },
    onSuccess: () => forgetLogin(comeBackTo),
  });
  return () => logOut.mutate({});
}
