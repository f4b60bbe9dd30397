import { applyDecorators, HttpCode } from '@nestjs/common';
import {
  ApiBody,
  ApiHeader,
  ApiOperation,
  ApiParam,
  ApiQuery,
  ApiResponse,
  getSchemaPath,
  type SchemaObject,
} from '@nestjs/swagger';
import { z } from 'zod';
import { commandHeaders } from './requests';

interface Description {
  readonly summary: string;
  readonly path?: z.ZodObject;
  readonly query?: z.ZodObject;
  /** Only commands have one. */
  readonly body?: z.ZodObject;
  readonly reply: z.ZodType;
}

/** Documents a route from the schemas that validate it. */
export function Operation({ summary, path, query, body, reply }: Description): MethodDecorator {
  const problem = { 'application/problem+json': { schema: { $ref: getSchemaPath('Problem') } } };
  return applyDecorators(
    HttpCode(200),
    ApiOperation({ summary }),
    ...parameters(path).map((each) => ApiParam(each)),
    ...parameters(query).map((each) => ApiQuery(each)),
    ...parameters(body && commandHeaders).map((each) => ApiHeader(each)),
    ...(body ? [ApiBody({ schema: jsonSchema(body), required: isRequired(body, {}) })] : []),
    ApiResponse({ status: 200, description: 'OK', standardSchema: reply }),
    ApiResponse({ status: 'default', description: 'A problem', content: problem }),
  );
}

export function jsonSchema(schema: z.ZodType): SchemaObject {
  return z.toJSONSchema(schema, { target: 'openapi-3.0', io: 'input' }) as SchemaObject;
}

function parameters(
  object: z.ZodObject | undefined,
): { name: string; required: boolean; schema: SchemaObject }[] {
  return Object.entries<z.ZodType>(object?.shape ?? {}).map(([name, schema]) => ({
    name,
    required: isRequired(schema, undefined),
    schema: jsonSchema(schema),
  }));
}

function isRequired(schema: z.ZodType, absent: unknown): boolean {
  return !schema.safeParse(absent).success;
}
