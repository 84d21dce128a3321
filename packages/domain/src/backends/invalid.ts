import { Refusal } from '../refusal.ts';

/** `cause` continues a sentence that starts with the key or field at fault. */
export function invalid(subject: string, cause: string): Refusal {
  return new Refusal('invalid', `${subject} ${cause}`);
}

/** Documentation writes `<your token>` where a value belongs, and Outfall prints `[secret]`. */
export function refusePlaceholder(subject: string, text: string): void {
  if (/<[a-z][\w .:'/-]*>|\[secret\]/i.test(text)) {
    throw invalid(
      subject,
      'still holds a placeholder. Put the real value in its place, without the brackets.',
    );
  }
}

export function noSuchBackend(name: string): Refusal {
  return new Refusal(
    'not_found',
    `There is no backend ${name} here. "outfall backend list" shows the names.`,
  );
}
