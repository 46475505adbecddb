"""What boilerplate commonly says, in lower case. Only English is listed: other pages keep more."""

import re

LEADS_ELSEWHERE = re.compile(
    r"(?:related|similar|recommended|suggested|popular|trending|recent|latest|more|other)"
    r"(?: \w+)? (?:articles?|posts?|stories|news|content|products?|items|reading|services|topics"
    r"|questions|threads|resources|blogs?|videos|searches|categories|discussions)\b.*"
    r"|related|recommended for you|you (?:may|might|ll) (?:also )?(?:like|love|enjoy|be int).*"
    r"|(?:customers|people|others|shoppers) (?:who|also) .*|frequently bought .*|recently viewed.*"
    r"|more (?:from|in|like) .*|(?:read|up) next|keep reading|most (?:read|popular|viewed)"
    r"|(?:pairs?|goes) well with|complete the look|shop the look|explore more.*"
)
"""A heading over teasers for other pages."""
ASKS_THE_READER = re.compile(
    r"(?:subscribe|sign up|join)\b.*\b(?:newsletters?|updates|mailing list|inbox|briefing).*"
    r"|(?:our )?newsletter(?: sign ?up)?|stay (?:up to date|updated|informed|in the \w+|connected)"
    r"|leave a (?:reply|comment)\b.*|join the conversation|share this(?: \w+)?|follow us\b.*"
    r"|(?:create an account|sign in|log in)\b.*\bto (?:comment|reply|post)"
    r"|was this \w* ?helpful|write a review"
)
"""A heading over a form or a few buttons."""
BY_OTHERS = re.compile(r"about the authors?|customer reviews|ratings? (?:and )?reviews")
"""A heading over what is said about the page."""
ACTION = re.compile(
    r"reply(?: with quote)?|quote|multiquote|share(?: (?:on|this|via) \w+)?|tweet|pin it|like"
    r"|report(?: abuse| post)?|flag|follow|print|save|copy link|permalink|add a comment"
    r"|(?:log|sign) ?(?:in|up)|open in app|send (?:a |private )?message"
    r"|(?:add to |remove from )?(?:my )?(?:cart|bag|basket|wish ?list|favou?rites|compare)"
    r"|(?:pre )?order now|(?:shop|buy) now|(?:select|choose) options|quick (?:view|shop|add|buy)"
    r"|(?:view|visit|find) (?:profile|forum \w+|homepage|(?:full )?details|all|(?:all )?posts)"
    r"|(?:read|learn|show|see|load|view) (?:more|less)|(?:back|go|scroll|return) to top|skip to .*"
    r"|jump to (?:navigation|search|content)|edit (?:this page|on \w+)|improve this \w+"
)
"""A link that stands in for a button."""
STATISTIC = re.compile(
    r"(?:join(?:ed| date)|registered|member since|posts|messages|threads|reputation"
    r"|reaction score|likes received|trophy points|thanked)(?: \w{3,9})?[ \d]+(?:[ap]m)?"
)
"""What a forum says about the author of each post."""
SMALL_PRINT = re.compile(
    r"advertisement|.*\ball rights reserved\b.*|share|sort by"
    r"|\d+ min(?:ute)?s? read|reading time \d+ min\w*"
)
NOTICE = re.compile(
    r"\b(?:sign|log) ?in\b.{0,20}\bto (?:add this|comment|reply|post a|leave a|view additional)"
    r"|protected by recaptcha|by \w+ing\b.{0,80}\byou (?:agree|consent).{0,60}(?:privacy|terms)"
    r"|\b(?:we|i) (?:\w+ )?earn (?:an? )?(?:\w+ )?commission|(?:site|we) uses? cookies"
    r"|(?:sign up for|subscribe to) (?:our|my) \w* ?newsletter|uses akismet"
    r"|submission has been received|went wrong while submitting"
)
LEGAL = re.compile(r"terms|privacy|cookie|policy|legal|disclosure|agreement")
"""The title of a page on which such notices are the content."""
