import { Check, ChevronDown } from 'lucide-react';
import type { ReactNode } from 'react';
import {
  Button,
  Checkbox,
  FieldError,
  Input,
  Label,
  ListBox,
  ListBoxItem,
  Popover,
  Radio,
  RadioGroup,
  SearchField,
  Select,
  SelectValue,
  Text,
  TextArea,
  TextField,
  type TextFieldProps,
} from 'react-aria-components';

/** Nothing typed here is prose, and a spelling checker may send it elsewhere. */
const VERBATIM = {
  autoComplete: 'off',
  autoCapitalize: 'off',
  autoCorrect: 'off',
  spellCheck: false,
} as const;

interface FieldProps extends TextFieldProps {
  readonly label: string;
  readonly hint?: ReactNode;
  readonly placeholder?: string;
  readonly multiline?: boolean;
}

export function Field({ label, hint, placeholder, multiline, ...props }: FieldProps): ReactNode {
  const Control = multiline ? TextArea : Input;
  return (
    <TextField className="field" {...props}>
      <Label>{label}</Label>
      <Control className="input" placeholder={placeholder} {...VERBATIM} />
      {hint && <Text slot="description">{hint}</Text>}
      <FieldError className="field-error" />
    </TextField>
  );
}

interface Controlled<Value> {
  readonly label: string;
  readonly value: Value;
  onChange(value: Value): void;
}

export function Search({ label, ...props }: Controlled<string>): ReactNode {
  return (
    <SearchField className="field search" aria-label={label} {...props}>
      <Input className="input" placeholder={label} {...VERBATIM} />
    </SearchField>
  );
}

interface ChoiceProps<Id> extends Controlled<Id> {
  /** An id stands for itself as its label. */
  readonly options: readonly (Id | { readonly id: Id; readonly label: string })[];
}

function labelled<Id extends string>(options: ChoiceProps<Id>['options']): { id: Id; label: string }[] {
  return options.map((option) => (typeof option === 'string' ? { id: option, label: option } : option));
}

export function Dropdown<Id extends string>({ label, value, onChange, options }: ChoiceProps<Id>): ReactNode {
  return (
    <Select className="field" value={value} onChange={(id) => onChange(id as Id)}>
      <Label>{label}</Label>
      <Button className="input select">
        <SelectValue className="clipped" />
        <ChevronDown />
      </Button>
      <Popover className="popover">
        <ListBox items={labelled(options)}>
          {(option) => <ListBoxItem className="option">{option.label}</ListBoxItem>}
        </ListBox>
      </Popover>
    </Select>
  );
}

/** A few options, all in sight. */
export function Choices<Id extends string>({ label, value, onChange, options }: ChoiceProps<Id>): ReactNode {
  return (
    <RadioGroup
      className="field"
      orientation="horizontal"
      value={value}
      onChange={(id) => onChange(id as Id)}
    >
      <Label>{label}</Label>
      <div className="choices">
        {labelled(options).map((option) => (
          <Radio key={option.id} className="choice" value={option.id}>
            {option.label}
          </Radio>
        ))}
      </div>
    </RadioGroup>
  );
}

export function Tick({ label, value, onChange }: Controlled<boolean>): ReactNode {
  return (
    <Checkbox className="tick" isSelected={value} onChange={onChange}>
      <span className="tick-box">{value && <Check />}</span>
      {label}
    </Checkbox>
  );
}
