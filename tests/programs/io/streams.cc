// Copies the numbers on standard input to a file, and from there to standard output.
#include <fstream>
#include <iostream>

int main() {
  int number;
  {
    std::ofstream out("numbers");
    while (std::cin >> number)
      out << number << '\n';
  }
  std::ifstream in("numbers");
  while (in >> number)
    std::cout << number << '\n';
}
