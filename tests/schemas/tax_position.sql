CREATE TABLE University_Student (name text, student_code int PRIMARY KEY, faculty_name text, tax_fee int);
