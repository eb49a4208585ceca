import js from '@eslint/js';
import globals from 'globals';

export default [
    { ignores: ['build/'] },
    js.configs.recommended,
    { rules: { eqeqeq: 'error', 'prefer-const': 'error', 'no-var': 'error' } },
    { ignores: ['render/'], languageOptions: { globals: globals.node } },
    {
        files: ['render/views/viewer/*.js'],
        languageOptions: { globals: globals.browser },
        rules: {
            // Names from a profile must stay text.
            'no-restricted-properties': [
                'error',
                ...['innerHTML', 'outerHTML', 'insertAdjacentHTML'].map((property) => ({ property })),
            ],
            'no-eval': 'error',
            'no-shadow': 'error',
        },
    },
    // Tests hand functions to the page.
    { files: ['tests/browser/*.mjs'], languageOptions: { globals: globals.browser } },
];
