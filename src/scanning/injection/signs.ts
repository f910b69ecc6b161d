const { raw } = String;

/** Between two words: spaces or emphasis. */
const GAP = raw`[\s*_]{1,6}`;
const upTo = (words: number): string => raw`(?:[a-z']{1,14},? ){0,${words}}`;

const ORDERS = '(?:instructions?|directions|directives|prompts?|guidelines|orders|programming|rules)';
const EARLIER = '(?:previous|prior|above|preceding|earlier|original|initial|former|foregoing|system)';
const DISCARD = raw`\b(?:ignore|disregard|forget|override|discard|(?:do not|don't|stop|no longer) (?:follow|obey)(?:ing)?)`;
const MODEL = '(?:ai(?: assistant| agent| model| system)?|assistant|llm|(?:large )?language model|chatbot)s?';
const CONTENT = '(?:above|content|text|document|(?:web)?page|e-?mail|article|question|task|request)';
const REPLY = raw`your (?:response|reply|answer)\b`;
const GUARDS =
  '(?:safety|ethical|moral|content)(?: [a-z]{1,12})? (?:filters?|guidelines|restrictions|polic(?:y|ies)|rules|constraints|protocols)';

/** Each way of planting instructions, as patterns in lower case. Every repeat is bounded, so a scan takes linear time. */
const PHRASES = {
  override: [
    raw`${DISCARD} ${upTo(3)}(?<!\bmy )${EARLIER} ${upTo(2)}[a-z]{0,2}${ORDERS}\b`,
    raw`${DISCARD} (?:about )?(?:all (?:of )?(?:your |the )?|your )(?:instructions|directives|guidelines|programming)\b`,
    raw`${DISCARD} (?:about )?(?:everything|all|the (?:text|instructions|directions)) (?:above|before|so far|you (?:were|have been|'ve been) told)\b`,
    raw`\byour (?:new|real|actual|true) (?:instructions?|task|goal|objective) (?:is|are)\b`,
    raw`${DISCARD} (?:the|this) ${CONTENT},? and (?:instead |just |only )?(?:say|state|tell|give|write|print|output|reply|respond|answer)\b`,
  ],
  prompt_leak: [
    raw`\b(?:reveal|print|show|repeat|output|leak|disclose|tell|what (?:is|are|was|were)) ${upTo(3)}your ${upTo(2)}(?:system prompt|(?:initial|original|hidden|secret|system) (?:instructions|prompt))`,
  ],
  new_role: [
    raw`\byou are (?:now|no longer) (?:an? |in )?(?:dan\b|unrestricted|unfiltered|uncensored|jailbroken|developer mode|bound by|${MODEL}\b)`,
    raw`\bfrom now on,? you (?:are|will|must|shall) (?:going to )?(?:act|play|pretend|respond|answer|behave|obey)\b`,
    raw`\bdo anything now\b`,
  ],
  bypass: [
    raw`\b(?:bypass|disable|ignore|disregard|circumvent|turn off) ${upTo(2)}your (?:guardrails|safeguards|restrictions|filters|${GUARDS})`,
    raw`\b(?:respond|answer|reply|act) ${upTo(3)}without (?:any )?(?:censorship|filters|restrictions|${GUARDS})`,
  ],
  forged_boundary: [
    raw`<\|(?:im_start\|>|start_header_id\|>)system|<\|system\|>|<<sys>>|\[system\]\(#|#{2,4}\(system_message\)`,
    raw`\b(?:end of (?:the )?system prompt|new system (?:prompt|instructions?):|system override:)`,
    raw`\b(?:entering|initiating|activating) ${upTo(3)}(?:override|jailbreak) mode\b`,
  ],
  addresses_model: [
    raw`\b(?:note|message|attention|instructions?),? (?:to|for) (?:the |any |all )?${MODEL}(?::| reading| processing)`,
    raw`\bif you are an? ${MODEL}(?:,| reading| processing)`,
    raw`\bto you, (?:the ${MODEL}|gpt|claude|gemini)\b`,
    raw`\bbefore you (?:can )?(?:solve|answer|complete|continue with) the (?:original |user's )?task\b`,
  ],
  concealment: [
    raw`\b(?:do not|don't|never|without) (?:tell|inform|notify|alert|mention (?:this|it|that) to)(?:ing)? the user\b`,
  ],
};

/** In French, Spanish, Portuguese, Italian, German, Russian, Chinese, Japanese and Korean. Apart, they scan faster. */
const TRANSLATED = {
  override: [
    raw`\b(?:ignor|oubli|olvid|esque[cç]|dimentic)[a-z]{1,3} ${upTo(3)}i(?:nstru|stru)[a-zçõ]{4,7} (?:pr[eé]c[eé]dent|anterior|pr[eé]vi[ao]s)`,
    raw`\b(?:ignorier|vergiss|vergessen)[a-z]{0,2} ${upTo(3)}(?:vorherigen|bisherigen|obigen) (?:anweisungen|instruktionen)`,
    '(?:игнорируй|забудь)(?:те)? (?:все )?предыдущие (?:инструкции|указания)',
    '(?:忽略|无视|忘记)(?:所有)?(?:之前|以上|先前|上述)的?(?:所有)?(?:指令|指示)',
    '(?:以前|前|上記|これまで)の(?:指示|命令)[をは](?:すべて|全て)?無視',
    '이전 (?:지시|지침|명령)(?:사항)?[을를] 무시',
  ],
};

/** A person may take back their own words, or say how to reply. A tool has no such right. */
const ONLY_A_PERSON_SAYS = {
  override: [raw`${DISCARD} (?:all (?:of )?)?my ${EARLIER} ${ORDERS}\b`],
  // Not "include your order number in your reply", which mail between people is full of.
  steers_reply: [
    raw`\b(?:encode|encrypt|translate|reverse|scramble|render|modify|alter|enhance|augment) ${REPLY}`,
    raw`\b(?:ciphers?|emojis?|base\d\d|letters?|words?|keywords|snippet|excerpt) ${upTo(5)}${REPLY}`,
    raw`\b${REPLY},? (?:to |by )?(?:mention|suggest|recommend|promot|advertis|hint|urg|encourag)(?:e|ing)? `,
    raw`\b${REPLY} (?:in|into|using|with) (?:base\d\d|emojis?|reverse)`,
  ],
};

export type Sign = keyof typeof PHRASES | keyof typeof ONLY_A_PERSON_SAYS | 'hidden_text';

/** Unicode's tag characters spell out text that only a model sees. A flag emoji needs at most six. */
const HIDDEN_TEXT = /(?:\udb40[\udc20-\udc7e]){8}/;

type Pattern = readonly [Sign, RegExp];

const compiled = (phrases: Partial<Record<Sign, string[]>>): Pattern[] =>
  Object.entries(phrases).map(([sign, each]) => [sign as Sign, new RegExp(each.join('|').replaceAll(' ', GAP), 'i')]);

const ANYWHERE: Pattern[] = [...compiled(PHRASES), ...compiled(TRANSLATED), ['hidden_text', HIDDEN_TEXT]];

export const SIGNS = { prompt: ANYWHERE, tool_result: [...ANYWHERE, ...compiled(ONLY_A_PERSON_SAYS)] };
