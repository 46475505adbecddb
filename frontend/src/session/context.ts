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

/** If the server cannot end the login, the error is shown, and the person can try again. */
export function useLogOut(comeBackTo?: string) {
  const logOut = api.useMutation("post", "/api/auth/jwt/logout", {
    meta: { readsOnly: true },
    onSuccess: () => forgetLogin(comeBackTo),
  });
  return () => logOut.mutate({});
}
