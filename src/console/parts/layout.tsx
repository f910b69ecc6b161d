import type { ComponentChildren, VNode } from 'preact';
import type { Tone } from './labels.js';

interface Titled {
  readonly title: ComponentChildren;
  readonly tools?: ComponentChildren;
  readonly children?: ComponentChildren;
}

export const Page = ({ title, about, tools, children }: Titled & { about: ComponentChildren }): VNode => (
  <>
    <header class="page-head">
      <div>
        <h1>{title}</h1>
        <p class="muted">{about}</p>
      </div>
      <div class="tools">{tools}</div>
    </header>
    {children}
  </>
);

export const Card = ({ title, tools, children }: Titled): VNode => (
  <section class="card">
    <header>
      <h2>{title}</h2>
      <div class="tools">{tools}</div>
    </header>
    {children}
  </section>
);

export const Figures = ({ of }: { of: readonly { label: string; value: string; tone?: Tone }[] }): VNode => (
  <dl class="figures">
    {of.map(({ label, value, tone }) => (
      <div class={tone}>
        <dt>{label}</dt>
        <dd>{value}</dd>
      </div>
    ))}
  </dl>
);

/** Labelled values. One that is absent is left out. */
export const Facts = ({ of }: { of: Record<string, ComponentChildren> }): VNode => (
  <dl class="facts">
    {Object.entries(of)
      .filter(([, value]) => value)
      .map(([label, value]) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </div>
      ))}
  </dl>
);
