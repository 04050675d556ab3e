// Calls the functions of `shapes.S`.
typedef void Shape(char *memory, int five, int call);
Shape nested, two_latches, at_entry, long_body, strings, split, irreducible, ambiguous, switches;
void never_returns(void);

int main(void) {
    static char memory[256];
    Shape *shapes[] = {nested, two_latches, at_entry,  long_body, strings,
                       split,  irreducible, ambiguous, switches};
    for (int call = 0; call < 3; call++)
        for (unsigned index = 0; index < sizeof shapes / sizeof *shapes; index++)
            shapes[index](memory, 5, 3 * call);
    never_returns();
}
