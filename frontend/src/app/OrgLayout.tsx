/** Finds the organisation that the address names, and provides it to the views inside. */

import { Alert } from "@mantine/core";
import { Navigate, Outlet, useParams } from "@tanstack/react-router";
import { useEffect } from "react";
import { api, type Schemas } from "@/api/client";
import { OrgContext, ROLES, useUser } from "@/session/context";
import { Page } from "@/ui/Page";
import { Empty, Loaded, Loading } from "@/ui/states";

const LAST_ORG = "crawlyard.org";

/** Gives the organisation in the address, or else the one that was last open. */
export function useCurrentOrLastOrg() {
  const { orgs } = useUser();
  const { slug } = useParams({ strict: false });
  const named = (it: string | null | undefined) => orgs.find((org) => org.slug === it);
  return named(slug) ?? named(localStorage.getItem(LAST_ORG)) ?? orgs[0];
}

export function Home() {
  const org = useCurrentOrLastOrg();
  const last = localStorage.getItem(LAST_ORG);
  const isLastOrgGone = !!last && last !== org?.slug;
  const deleted = api.useQuery("get", "/api/users/me/deleted-orgs", {}, { enabled: isLastOrgGone });
  if (deleted.isLoading) return <Loading />;
  // The address of an organisation that was deleted since the last visit says so.
  const slug =
    (isLastOrgGone && deleted.data?.find((it) => it.orgSlug === last)?.orgSlug) || org?.slug;
  if (org && slug) return <Navigate to="/orgs/$slug" params={{ slug }} replace />;
  return (
    <Page title="Welcome">
      <DeletedOrgs />
      <Empty title="You are not in an organisation yet">Ask an admin of one to invite you.</Empty>
    </Page>
  );
}

export function OrgLayout() {
  const { slug } = useParams({ strict: false });
  const membership = useUser().orgs.find((it) => it.slug === slug);
  if (membership) return <OrgProvider key={membership.id} membership={membership} />;
  return (
    <Page title="Not found">
      <DeletedOrgs slug={slug} />
      <Empty title="No organisation of yours has this address">
        It may have been renamed or deleted. Pick one of yours from the menu.
      </Empty>
    </Page>
  );
}

/** Says which of the user's organisations were deleted: all, or the one that had this address. */
function DeletedOrgs({ slug }: { slug?: string }) {
  const { data = [] } = api.useQuery("get", "/api/users/me/deleted-orgs");
  return data
    .filter((it) => !slug || it.orgSlug === slug)
    .map((it) => (
      <Alert key={it.notice} color="yellow" mb="lg">
        {it.notice}
      </Alert>
    ));
}

function OrgProvider({ membership }: { membership: Schemas["UserOrgOut"] }) {
  const { id: oid, slug, role } = membership;
  const query = api.useQuery("get", "/api/orgs/{oid}", { params: { path: { oid } } });
  useEffect(() => localStorage.setItem(LAST_ORG, slug), [slug]);
  const [isCrawler, isAdmin] = [role >= ROLES.crawler, role >= ROLES.admin];
  return (
    <Loaded query={query}>
      {(org) => (
        <OrgContext
          value={{ oid, slug, org, isCrawler, isAdmin, mayAdd: isCrawler && !org.readOnly }}
        >
          {restrictionNotice(org) && (
            <Alert color="yellow" mb="lg">
              {restrictionNotice(org)}
            </Alert>
          )}
          <Outlet />
        </OrgContext>
      )}
    </Loaded>
  );
}

function restrictionNotice(org: Schemas["OrgOut"]) {
  if (org.readOnly) {
    const why = org.readOnlyReason ? ` The reason given: ${org.readOnlyReason}` : "";
    return `This organisation is read-only. You can replay and download, but not crawl, upload, delete or publish.${why}`;
  }
  if (org.storageQuotaReached)
    return "Storage is full. Delete some items to crawl or upload again.";
  if (org.execMinutesQuotaReached) return "This month's crawl minutes are used up.";
  return null;
}
