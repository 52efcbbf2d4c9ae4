// ESLint's rules for the web page. scripts/lint runs it, and has tsc check the JSDoc types.

const eslint = require('@eslint/js');
const globals = require('globals');

module.exports = [
  eslint.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    rules: {
      'eqeqeq': 'error',
      'prefer-const': 'error',

      // These keep each statement to one thing.
      'curly': 'error',
      'max-len': ['error', { code: 100 }],
      'no-multi-assign': 'error',
      'no-nested-ternary': 'error',
      'no-unused-expressions': 'error',
      'one-var': ['error', 'never'],
      'no-restricted-syntax': [
        'error',
        {
          selector: 'VariableDeclarator[id.type=ArrayPattern][init.type=ArrayExpression]',
          message: 'Declare each variable in a statement of its own.',
        },
        {
          selector: 'AssignmentExpression[left.type=ArrayPattern][right.type=ArrayExpression]',
          message: 'Assign each variable in a statement of its own.',
        },
      ],
    },
  },
];
