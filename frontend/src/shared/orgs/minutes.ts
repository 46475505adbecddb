/** Works out how much of its limit on crawl minutes an organisation has used this month. */

import type { Schemas } from "@/api/client";

/** All in whole minutes. There is no `limit` if time is not limited. */
export function minutesOf(org: Schemas["OrgOut"]) {
  const month = new Date().toISOString().slice(0, 7);
  const thisMonth = (account: Record<string, number>) => account[month] ?? 0;
  const { maxExecMinutesPerMonth: monthly = 0, extraExecMinutes, giftedExecMinutes } = org.quotas;
  const all = thisMonth(org.crawlExecSeconds);
  if (!monthly && !extraExecMinutes && !giftedExecMinutes) {
    return { used: Math.ceil(all / 60), monthly, extra: 0, uncharged: 0 };
  }
  const extraUsed = thisMonth(org.extraExecSeconds) + thisMonth(org.giftedExecSeconds);
  const extraLeft = org.extraExecSecondsAvailable + org.giftedExecSecondsAvailable;
  const extra = Math.ceil((extraUsed + extraLeft) / 60);
  // Time from before the quota was set or lowered, or past its end, is not taken from it.
  const charged = Math.min(thisMonth(org.monthlyExecSeconds), monthly * 60) + extraUsed;
  const used = Math.ceil(charged / 60);
  return { used, limit: monthly + extra, monthly, extra, uncharged: Math.ceil(all / 60) - used };
}
