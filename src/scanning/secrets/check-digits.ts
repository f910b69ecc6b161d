const CARD_ISSUER = /^(?:(?:4\d|5[1-5]|2[2-7]|35|6[0245])\d{14}|3[47]\d{13}|3[068]\d{12})$/;

/** A known issuer and length, and Luhn's check. */
export function isCardNumber(text: string): boolean {
  const digits = text.replace(/\D/g, '');
  const sum = [...digits]
    .reverse()
    .map((digit, place) => Number(digit) * (1 + (place % 2)))
    .reduce((total, value) => total + (value > 9 ? value - 9 : value), 0);
  return sum % 10 === 0 && CARD_ISSUER.test(digits);
}

/** The mod-97 check of ISO 13616. */
export function isIban(text: string): boolean {
  const compact = text.replaceAll(' ', '');
  const digits = [...compact.slice(4), ...compact.slice(0, 4)].map((character) => parseInt(character, 36)).join('');
  return compact.length >= 15 && BigInt(digits) % 97n === 1n;
}
