/**
 * Makes ReplayWeb.page's service worker tell QA when it answers with the capture of a similar URL.
 * A reader who asks for the second page may get the first again, and no error.
 */
wrapLookups((_, getResource) => async (request, ...rest) => {
  const found = await getResource(request, ...rest);
  if (found && !(found instanceof Response) && found.url !== request.url) {
    found.headers.set("X-Stand-In", new URLSearchParams({ asked: request.url, found: found.url }));
  }
  return found;
});
