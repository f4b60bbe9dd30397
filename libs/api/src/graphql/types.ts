// GraphQL's types, from the schemas that validate and describe REST.
import * as graphql from 'graphql';
import { z } from 'zod';

const JSON_SCALAR = new graphql.GraphQLScalarType({ name: 'JSON', description: 'Any JSON value.' });

interface Field<Type> {
  readonly type: Type;
  readonly description: string | undefined;
}

const objects = new Map<z.ZodType, graphql.GraphQLNamedType>();

export function outputTypeOf(schema: z.ZodType): graphql.GraphQLOutputType {
  return typeOf(schema, 'output') as graphql.GraphQLOutputType;
}

export function argumentsOf(shape: z.ZodRawShape): Record<string, Field<graphql.GraphQLInputType>> {
  return fieldsOf(shape, 'input');
}

function fieldsOf<Type>(
  shape: z.ZodRawShape,
  side: 'input' | 'output',
): Record<string, Field<Type>> {
  return Object.fromEntries(
    Object.entries(shape as Record<string, z.ZodType>).map(([name, schema]) => {
      const inner = unwrapped(schema);
      // A value such as "scale-up" cannot be a GraphQL enum's, and both APIs must spell it alike.
      const values =
        inner instanceof z.ZodEnum ? `One of: ${inner.options.join(', ')}.` : undefined;
      const description = [schema.description ?? inner.description, values]
        .filter(Boolean)
        .join(' ');
      return [name, { type: typeOf(schema, side) as Type, description: description || undefined }];
    }),
  );
}

function unwrapped(schema: z.ZodType): z.ZodType {
  const isWrapper = schema instanceof z.ZodOptional || schema instanceof z.ZodDefault;
  return isWrapper ? unwrapped(schema.unwrap() as z.ZodType) : schema;
}

function typeOf(schema: z.ZodType, side: 'input' | 'output'): graphql.GraphQLType {
  const inner = unwrapped(schema);
  const type = nullableTypeOf(inner, side);
  return inner === schema ? new graphql.GraphQLNonNull(type) : type;
}

function nullableTypeOf(schema: z.ZodType, side: 'input' | 'output'): graphql.GraphQLNullableType {
  if (schema instanceof z.ZodArray)
    return new graphql.GraphQLList(typeOf(schema.element as z.ZodType, side));
  if (schema instanceof z.ZodNumber)
    return schema.isInt ? graphql.GraphQLInt : graphql.GraphQLFloat;
  if (schema instanceof z.ZodBoolean) return graphql.GraphQLBoolean;
  if (schema instanceof z.ZodUnknown) return JSON_SCALAR;
  if (!(schema instanceof z.ZodObject)) return graphql.GraphQLString;
  const name = schema.meta()?.id;
  if (!name) throw new Error('an object in the API needs an id, which is its name in GraphQL');
  const type =
    objects.get(schema) ??
    (side === 'input'
      ? new graphql.GraphQLInputObjectType({ name, fields: fieldsOf(schema.shape, side) })
      : new graphql.GraphQLObjectType({ name, fields: fieldsOf(schema.shape, side) }));
  objects.set(schema, type);
  return type;
}
